// Package network gives a meaning to the XML of a path network, and checks it. The model is that of Kwan,
// Getta and Vossough, Design and Implementation of Data Stream Processing Applications.
package network

import (
	"slices"
	"time"

	"orbpipe/ops/internal/network/document"
	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// Network is a checked application, with its modules expanded.
type Network struct {
	File, Name, Comment string
	Root                *document.Element
	Types               []*Type
	// The first stage reads the ports. Each other one reads the results of a command.
	Stages []*Stage
}

// Stage is a part of a network that handles one item at a time, and shares nothing with the others.
type Stage struct {
	Ports []*Port
	// ByArrival takes items as they come, and not in order of time.
	ByArrival  bool
	Clock      pipe.Clock
	Paths      []*Path
	Containers []*Container
	Exits      []*Exit
}

// Port pipes a stream into a path.
type Port struct {
	Name string
	Line int
	Type *Type
	Endpoint
	Listen, Once bool
	To           *Branch
}

// Exit is where items leave a stage: for an endpoint, or for a command.
type Exit struct {
	Line   int
	Type   *Type
	Signed bool // retractions can reach it
	// Command is the words of a chain of orbpipe commands, or nil. Its results go to Results, to Target, or nowhere.
	Command []string
	Results *Stage
	Target  *Endpoint
	stage   *Stage
}

// Container is a window, which has Rows or a Range, or a materialization.
type Container struct {
	Name   string
	Line   int
	Type   *Type
	Window bool
	Rows   int
	Range  time.Duration
	// Retracts, if not nil, takes the items that leave the window, with a negative sign.
	Retracts *Branch

	sortedBy, better string // of a sorted window: the field, and the comparison (> or <) that puts an item earlier
	writers          int
	read             bool
	stage            *Stage
}

// Path is a sequence of steps.
type Path struct {
	Name  string
	Line  int
	Type  *Type
	Steps []*Step
	// Signed says that retractions can reach the path.
	Signed bool

	declared bool // it is a PATH element, and not the part of one that follows a split
	open     bool // the analysis is following its steps, so a branch to it closes a cycle
	stage    *Stage
}

// Branch leads to a path.
type Branch struct {
	Path *Path
	// Fields has, for each field of the path's type, its position in the item. It is nil if they are the same.
	Fields []int
	// Deferred says that the branch closes a cycle, so its items are queued until the current one is done.
	Deferred bool
}

// Op is what a step does.
type Op uint8

// The kinds of step.
const (
	Copy        Op = iota
	Write          // stores the item
	SortedWrite    // stores an item that meets Guard before the first for which Where is true
	Filter         // passes the item if Where is true, with a container for any of its items
	Extreme        // passes an item that meets Guard if Where is false for none of the container's
	Find           // passes an item that meets Guard if the container has room, or Where is true for its last
	Compute        // gives Items, with a container for each of its items for which Where is true
	Aggregate      // gives Items, in which Summaries of the container stand as columns
	User           // is a function of the user's own
	Emit           // gives the item to Exit
)

// Step is one elementary operation. What it passes or gives goes to Passed and then to the next step.
type Step struct {
	Op            Op
	Name, Comment string
	Line          int
	In, Out       *Type
	Container     *Container
	// Fields picks the item's fields for the container that it is stored in, as in Branch.
	Fields []int

	// Schema is what the expressions are bound to: the item's fields, then the container's or the summaries.
	Schema       pipe.Schema
	Guard, Where *expr.Node
	Items        []expr.Item
	Summaries    []*expr.Node // bound to the container's own Schema
	// Keys are the pairs of the item's and the container's fields that Where equates.
	Keys [][2]int

	Passed, Failed []*Branch
	Exit           *Exit
}

// Branches lists those of both outputs.
func (s *Step) Branches() []*Branch { return slices.Concat(s.Passed, s.Failed) }

// Stores tells whether the step writes its container.
func (s *Step) Stores() bool { return s.Op == Write || s.Op == SortedWrite }

// Steps lists those of all the stage's paths.
func (s *Stage) Steps() []*Step {
	var steps []*Step
	for _, path := range s.Paths {
		steps = append(steps, path.Steps...)
	}
	return steps
}

// Ports lists the PORT elements, which are the ports of the first stage.
func (n *Network) Ports() []*Port { return n.Stages[0].Ports }

// Endless tells whether the network runs until it is stopped.
func (n *Network) Endless() bool {
	return slices.ContainsFunc(n.Ports(), func(p *Port) bool { return p.Address != "" && !p.Once })
}
