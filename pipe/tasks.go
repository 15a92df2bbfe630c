package pipe

import (
	"runtime"
	"time"
)

// task is work that an operator handed to Output.Go. Its output waits in a short queue until all earlier output has
// been delivered, so that a task that emits a great deal holds little memory.
type task struct {
	key       string
	emissions chan emission // closed when the work has ended
	done      chan struct{}
	err       error
	arrival   time.Time // of the input that led to it
}

// taskQueue holds a node's tasks in the order of their output.
type taskQueue struct {
	waiting []*task
	latest  map[string]*task // by key
}

const (
	tasksPerCore     = 16
	emissionsPerTask = 4
)

func maxTasks() int { return tasksPerCore * runtime.GOMAXPROCS(0) }

func (n *node) startTask(key string, work func(*Output) error) {
	n.awaitTasks(maxTasks() - 1)
	t := &task{key: key, arrival: n.run.arrival}
	t.emissions, t.done = make(chan emission, emissionsPerTask), make(chan struct{})
	before := n.tasks.latest[key]
	if key != "" {
		n.tasks.latest[key] = t
	}
	n.tasks.waiting = append(n.tasks.waiting, t)
	n.gauge.queued(len(n.tasks.waiting), maxTasks())
	n.run.workers.Go(func() {
		if before != nil {
			<-before.done
		}
		out := Output{node: n, task: t}
		if t.err = out.Err(); t.err == nil {
			t.err = Guard(func() error { return work(&out) })
		}
		if t.err == nil {
			out.flush()
		}
		close(t.done)
		close(t.emissions)
		signal(n.run.wakeUp)
	})
}

// queueBehindTasks queues what the operator emitted directly, so that it stays behind the output of earlier tasks.
func (n *node) queueBehindTasks(e emission) {
	t := &task{emissions: make(chan emission, 1), arrival: n.run.arrival}
	t.emissions <- e
	close(t.emissions)
	n.tasks.waiting = append(n.tasks.waiting, t)
	n.awaitTasks(4 * maxTasks())
}

// awaitTasks passes on the output that is ready, and waits for more until at most limit tasks are left.
func (n *node) awaitTasks(limit int) {
	for q := &n.tasks; len(q.waiting) > 0 && n.run.err == nil; {
		t := q.waiting[0]
		var e emission
		var more bool
		select {
		case e, more = <-t.emissions:
		default:
			if len(q.waiting) <= limit {
				return
			}
			select {
			case e, more = <-t.emissions:
			case <-n.run.abort.Done():
				n.run.fail(n.run.aborted())
				return
			}
		}
		if more {
			n.deliverFrom(t, e)
			continue
		}
		q.waiting[0], q.waiting = nil, q.waiting[1:]
		if q.latest[t.key] == t {
			delete(q.latest, t.key)
		}
		n.gauge.queued(len(q.waiting), maxTasks())
		n.check(t.err)
	}
}

func (n *node) deliverFrom(t *task, e emission) {
	arrival := n.run.arrival
	n.run.arrival = t.arrival
	n.deliver(e)
	n.run.arrival = arrival
	n.gauge.delivered(e, t.arrival)
}
