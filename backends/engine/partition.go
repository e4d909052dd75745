package engine

import "github.com/kiln/kiln/api"

// partition cuts a range into parts whose sizes differ by one at most.
type partition struct{ size, parts int }

// partsOfAtMost is the partition with the fewest parts that are within limit.
func partsOfAtMost(size, limit int) partition {
	if size <= limit {
		return partition{size, 1}
	}
	return partition{size, (size-1)/limit + 1}
}

// part returns the start and size of part i.
func (p partition) part(i int) (start, size int) {
	if p.parts == 1 {
		return 0, p.size
	}
	size, larger := p.size/p.parts, p.size%p.parts
	start = i*size + min(i, larger)
	if i < larger {
		size++
	}
	return start, size
}

func (p partition) largest() int {
	_, size := p.part(0)
	return size
}

// inShares groups items, each of about the given cost, into tasks of about
// taskCost, and runs item on each with the workspace of its task.
func inShares(c *api.Call, items, cost, taskCost int, item func(w *workspace, i int)) error {
	tasks := partsOfAtMost(items, max(taskCost/max(cost, 1), 1))
	return c.Parallel(tasks.parts, func(task int) {
		w := newWorkspace()
		first, count := tasks.part(task)
		for i := range count {
			item(w, first+i)
		}
		w.release()
	})
}
