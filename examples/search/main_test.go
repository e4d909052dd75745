package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kiln/kiln/examples/embed/minilm"
	"github.com/kiln/kiln/examples/internal/command"
	"github.com/kiln/kiln/examples/internal/modeltest"
)

var modelDir = modeltest.Dir(minilm.Fetch)

// start serves the real model on a free port until t ends, and returns a function that gets a path's JSON.
func start(t testing.TB, o options) func(path string, result any) error {
	o.modelDir, o.timeout = modelDir(t), time.Minute
	s, err := load(t.Context(), o)
	require.NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var server sync.WaitGroup
	server.Go(func() { assert.NoError(t, serve(t.Context(), listener, s)) })
	t.Cleanup(server.Wait)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: maxRequests}}
	t.Cleanup(client.CloseIdleConnections)
	return func(path string, result any) error {
		response, err := client.Get("http://" + listener.Addr().String() + path)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return json.NewDecoder(response.Body).Decode(result)
	}
}

func TestFindsATextByItsMeaning(t *testing.T) {
	file := filepath.Join(t.TempDir(), "texts")
	require.NoError(t, os.WriteFile(file, []byte("\ufeffStocks fell.\r\n\r\nThe cat sleeps.\r\n"), 0o600))
	for _, eightBit := range []bool{false, true} {
		var hits []hit
		require.NoError(t, start(t, options{textsFile: file, vectors: 1000, eightBit: eightBit})("/search?q=a+napping+kitten&k=3", &hits))
		require.Len(t, hits, 3)
		assert.Equal(t, "The cat sleeps.", hits[0].Text)
		assert.EqualValues(t, 1, hits[0].ID)
	}
}

func TestFlags(t *testing.T) {
	o, err := parse(nil, io.Discard)
	require.NoError(t, err)
	assert.Equal(t, "127.0.0.1:8080", o.address)
	for _, args := range [][]string{{"word"}, {"-vectors=-1"}, {"-timeout=0"}, {"-port=1"}} {
		_, err := parse(args, io.Discard)
		assert.ErrorIs(t, err, command.ErrUsage)
	}
	assert.ErrorContains(t, run(t.Context(), []string{"-listen=127.0.0.1:0", "-texts", os.DevNull}, io.Discard, io.Discard), "has no text")
}

// BenchmarkShortRequests times /embed while other clients search a million vectors without pause.
func BenchmarkShortRequests(b *testing.B) {
	for _, eightBit := range []bool{false, true} {
		b.Run(fmt.Sprintf("8bit=%v", eightBit), func(b *testing.B) {
			get := start(b, options{vectors: 1_000_000, eightBit: eightBit})
			for _, searchers := range []int{0, 1, 4} {
				b.Run(fmt.Sprintf("searchers=%d", searchers), func(b *testing.B) { timeShortRequests(b, get, searchers) })
			}
		})
	}
}

func timeShortRequests(b *testing.B, get func(string, any) error, searchers int) {
	ctx, stop := context.WithCancel(b.Context())
	var clients sync.WaitGroup
	var searches atomic.Int64
	for range searchers {
		clients.Go(func() {
			for ctx.Err() == nil && assert.NoError(b, get("/search?q=a+long+scan", new([]hit))) {
				searches.Add(1)
			}
		})
	}
	var times []time.Duration
	for b.Loop() {
		time.Sleep(5 * time.Millisecond) // Each request then meets scans at full speed.
		begin := time.Now()
		assert.NoError(b, get("/embed?q=a+short+request", new([]float32)))
		times = append(times, time.Since(begin))
	}
	b.ReportMetric(float64(searches.Load())/b.Elapsed().Seconds(), "searches/s")
	stop()
	clients.Wait()
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1e3, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1e3, "p99-ms")
}
