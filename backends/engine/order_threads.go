package engine

// ranges is [inRanges], on the calling goroutine if that is already one of several.
func (s sorter) ranges(n, length int, run func(first, last int) error) error {
	if !s.alone {
		return inRanges(s.call, n, length, run)
	}
	for first := 0; first < n; first += length {
		if err := s.call.Err(); err != nil {
			return err
		}
		if err := run(first, min(first+length, n)); err != nil {
			return err
		}
	}
	return nil
}

// eachPart sorts parts that need nothing of each other. Small ones get a thread
// each. Large ones take turns and get all threads, so that no thread is left to
// finish one alone, and the call keeps to its limit.
func (s sorter) eachPart(parts int, size func(part int) int, sort func(s sorter, part int) error) error {
	const large = 1 << 18
	small := s
	small.alone = s.alone || parts > 1
	err := s.ranges(parts, 1, func(part, _ int) error {
		if size(part) >= large {
			return nil
		}
		return sort(small, part)
	})
	for part := 0; part < parts && err == nil; part++ {
		if size(part) >= large {
			err = sort(s, part)
		}
	}
	return err
}
