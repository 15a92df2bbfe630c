package network

import (
	"cmp"
	"slices"
	"strings"

	"orbpipe/pipe"
)

// analyse divides the paths among the stages, and makes the checks that need the whole network.
func (c *compiler) analyse() {
	for i := 0; i < len(c.network.Stages); i++ {
		stage := c.network.Stages[i]
		for _, port := range stage.Ports {
			c.claim(stage, port.To.Path)
		}
	}
	for _, path := range c.allPaths {
		if path.stage == nil && path.declared {
			c.warnings.Addf(path.Line, "nothing leads to path %s", path.Name)
		}
	}
	for _, stage := range c.network.Stages {
		c.findEndlessCycles(stage)
		for _, w := range stage.Containers {
			if w.Retracts != nil {
				markSigned(w.Retracts.Path)
			}
		}
		for _, path := range stage.Paths {
			if path.Signed {
				c.checkSignedPath(stage, path)
			}
		}
	}
	for _, w := range c.containers {
		c.checkContainer(w)
	}
}

// own makes a stage the owner of a path, container or exit. It gives false if that had an owner already.
func (c *compiler) own(owner **Stage, stage *Stage, what string, line int) bool {
	first := *owner == nil
	*owner = cmp.Or(*owner, stage)
	if *owner != stage {
		c.Addf(line, "%s is used both before and after %s on line %d, whose results come in their own time",
			what, stage.Ports[0].Name, stage.Ports[0].Line)
	}
	return first
}

// claim gives a stage a path and all that it leads to. It defers the branches that close a cycle.
func (c *compiler) claim(stage *Stage, path *Path) {
	if !c.own(&path.stage, stage, "path "+path.Name, path.Line) {
		return
	}
	stage.Paths, path.open = append(stage.Paths, path), true
	for _, step := range path.Steps {
		if w := step.Container; w != nil {
			if c.own(&w.stage, stage, w.Name, step.Line) {
				stage.Containers = append(stage.Containers, w)
			}
			if step.Stores() {
				w.writers++
			} else {
				w.read = true
			}
		}
		if exit := step.Exit; exit != nil && c.own(&exit.stage, stage, "this output", step.Line) {
			stage.Exits = append(stage.Exits, exit)
			if exit.Results != nil {
				c.network.Stages = append(c.network.Stages, exit.Results)
			}
		}
		for _, branch := range step.Branches() {
			branch.Deferred = branch.Path.open
			c.claim(stage, branch.Path)
		}
	}
	path.open = false
}

// markSigned records that retractions can reach a path, and all that it leads to.
func markSigned(path *Path) {
	if path.Signed {
		return
	}
	path.Signed = true
	for _, step := range path.Steps {
		for _, branch := range step.Branches() {
			markSigned(branch.Path)
		}
	}
}

// mayStop tells whether a step has a condition that some items may fail.
func (s *Step) mayStop() bool {
	return s.Op == User || s.Where != nil && s.Op != SortedWrite
}

// findEndlessCycles reports a cycle that no item can leave. A path is trapped if all its items come to a trapped
// path, whatever the conditions say. It starts with all paths, and frees them until no more can be freed.
func (c *compiler) findEndlessCycles(stage *Stage) {
	trapped := map[*Path]bool{}
	for _, path := range stage.Paths {
		trapped[path] = true
	}
	for changed := true; changed; {
		changed = false
		for _, path := range slices.Backward(stage.Paths) {
			if next, _ := trap(path.Steps, trapped); trapped[path] && next == nil {
				trapped[path], changed = false, true
			}
		}
	}
	for _, path := range stage.Paths {
		var names []string
		for line := 0; trapped[path]; path, line = trap(path.Steps, trapped) {
			if at := slices.Index(names, path.Name); at >= 0 {
				cycle := strings.Join(append(names[at:], path.Name), " → ")
				c.Addf(line, "the cycle %s cannot end: put a filter on it", cycle)
				return
			}
			names = append(names, path.Name)
		}
	}
}

// trap gives the trapped path that every item of some steps must come to, and the line that leads there, or nil.
func trap(steps []*Step, trapped map[*Path]bool) (*Path, int) {
	caught := func(b *Branch) bool { return trapped[b.Path] }
	for _, step := range steps {
		if step.mayStop() && !slices.ContainsFunc(step.Failed, caught) {
			break
		}
		if i := slices.IndexFunc(step.Passed, caught); i >= 0 {
			return step.Passed[i].Path, step.Line
		}
	}
	return nil, 0
}

func (c *compiler) checkSignedPath(stage *Stage, path *Path) {
	for _, step := range path.Steps {
		if w := step.Container; step.Stores() && (w.Window || w.Rows > 0) {
			c.Addf(step.Line, "items that may be retracted can only be written to a materialization that keeps all, "+
				"and %s is none", w.Name)
		}
		if step.Exit != nil {
			step.Exit.Signed = true
		}
		if step.Exit != nil && stage.Clock == pipe.NoClock {
			c.Addf(step.Line, "items that may be retracted need a time to be written with, but no port has a timestamp")
		}
	}
}

func (c *compiler) checkContainer(w *Container) {
	switch {
	case w.writers == 0:
		c.Addf(w.Line, "%s is never written", w.Name)
	case w.Retracts != nil && w.writers > 1:
		c.Addf(w.Line, "%s is written with RETRACT, so no other operation can write it", w.Name)
	case w.Range > 0 && w.stage.Clock == pipe.NoClock:
		c.Addf(w.Line, "%s has a RANGE, but no port has a timestamp: a field time, mjd, ts or epoch", w.Name)
	case !w.read && w.Retracts == nil:
		c.warnings.Addf(w.Line, "%s is never read", w.Name)
	}
}
