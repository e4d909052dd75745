package engine

import (
	"math/bits"
	"unsafe"

	"github.com/kiln/kiln/api"
	"github.com/kiln/kiln/internal/bufpool"
)

// distribution deals words out to buckets. Each chunk of the words has its own
// counts and its own places in every bucket, so threads need nothing of each other.
type distribution struct {
	// A word's bin is (word - low) >> shift.
	low          int64
	shift        int
	bins, chunks int
	// counts has a row of bins for each chunk.
	counts block

	buckets int
	// bucketOf is by bin, starts is by bucket and has the end too, and next is by chunk and bucket.
	bucketOf     []uint16
	starts, next []int
}

func (d *distribution) countsOf(chunk int) []uint32 {
	return unsafe.Slice(wordAt[uint32](d.counts.data, chunk*d.bins), d.bins)
}

// count and deal are kept apart so that their loops have the registers to themselves.
//
//go:noinline
func (d *distribution) count(chunk int, words []int64) {
	counts, low, shift := d.countsOf(chunk), d.low, d.shift&63
	for _, word := range words {
		counts[(word-low)>>shift]++
	}
}

//go:noinline
func (d *distribution) deal(dst []int64, chunk int, words []int64) {
	next, bucketOf, low, shift := d.next[chunk*d.buckets:], d.bucketOf, d.low, d.shift&63
	for _, word := range words {
		place := &next[bucketOf[(word-low)>>shift]]
		at := *place
		dst[at], *place = word, at+1
	}
}

// formBuckets lays out n counted words. Its tables are in the buffer that it returns.
func (d *distribution) formBuckets(n int) *bufpool.Buffer {
	// The cache must hold a line of each bucket while words are dealt.
	const smallest, wantedBuckets = 1024, 256
	capacity := max(smallest, 1<<bits.Len(uint((n-1)/wantedBuckets)))
	// Any two neighbours hold more than capacity.
	most := 2*(n/capacity) + 2
	ints := d.bins + (d.chunks+1)*most
	buffer := bufpool.Get(ints*bits.UintSize/8 + d.bins*api.U16.Size())
	tables := unsafe.Slice((*int)(bufferStart(buffer)), ints)
	clear(tables)
	totals := tables[:d.bins]
	d.starts, d.next = tables[d.bins:][:most], tables[d.bins+most:]
	d.bucketOf = unsafe.Slice((*uint16)(unsafe.Pointer(wordAt[int](bufferStart(buffer), ints))), d.bins)

	for chunk := range d.chunks {
		for bin, count := range d.countsOf(chunk) {
			totals[bin] += int(count)
		}
	}
	bucket, size := 0, 0
	for bin, total := range totals {
		if size > 0 && total > 0 && size+total > capacity {
			d.starts[bucket+1] = d.starts[bucket] + size
			bucket, size = bucket+1, 0
		}
		d.bucketOf[bin], size = uint16(bucket), size+total
	}
	d.buckets, d.starts[bucket+1] = bucket+1, n

	copy(d.next, d.starts[:d.buckets])
	for chunk := range d.chunks - 1 {
		following := d.next[(chunk+1)*d.buckets:][:d.buckets]
		copy(following, d.next[chunk*d.buckets:])
		for bin, count := range d.countsOf(chunk) {
			if count != 0 {
				following[d.bucketOf[bin]] += int(count)
			}
		}
	}
	return buffer
}
