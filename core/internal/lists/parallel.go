package lists

import (
	"cmp"
	"sync"
)

// InParallel does each of n jobs, a few at a time. A job's panic is raised again on the caller's goroutine,
// since on its own it would stop the whole program.
func InParallel(n int, job func(i int)) {
	const workers = 4
	var running sync.WaitGroup
	var panics [workers]any
	for worker := range min(n, workers) {
		running.Go(func() {
			defer func() { panics[worker] = recover() }()
			for i := worker; i < n; i += workers {
				job(i)
			}
		})
	}
	running.Wait()
	if cause := cmp.Or(panics[:]...); cause != nil {
		panic(cause)
	}
}
