// Package parallel shares a loop of a command among the runner's workers.
package parallel

import "orbpipe/pipe"

// On gives a function that calls work for 0 to n−1 on the worker pool, in about 32 tasks, and waits for them.
// Its error says that the run has failed or was interrupted.
func On(out *pipe.Output) func(n int, work func(i int)) error {
	return func(n int, work func(int)) error {
		run := 1 + n/32
		for first := 0; first < n; first += run {
			out.Go("", func(out *pipe.Output) error {
				for i := first; i < min(first+run, n) && out.Err() == nil; i++ {
					work(i)
				}
				return out.Err()
			})
		}
		return out.Wait()
	}
}
