package estimate

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"orbpipe/ops/internal/astro/force"
	"orbpipe/ops/internal/astro/parameter"
	"orbpipe/ops/internal/astro/vec"
)

// arcVersion is the first byte of a stored arc or track. The methods of codec below define the format, field by field,
// so a change to a Go type does not change it. Numbers are little-endian, and vectors have as many as the state.
//
// Version 1 has drag alone, without its name, and no stations, biases or manoeuvres.
const arcVersion = 2

var errDamaged = errors.New("the stored estimate is damaged")

// Encode stores the arc exactly: once decoded, it goes on as it would have.
func (a *Arc) Encode() []byte {
	c := encoder(a.Estimate.Parameters, len(a.nodes))
	c.arc(a)
	return c.data
}

// DecodeArc restores what Arc.Encode stored, in this or an earlier version. The model must have the arc's parameters, in
// their order. Any others that it has start at their priors, uncorrelated.
// The observations of version 1 come without their Station.
func (m *Model) DecodeArc(data []byte) (*Arc, error) {
	a := new(Arc)
	return a, m.decode(data, func(c *codec) { c.arc(a) })
}

// Encode stores the track exactly.
func (k *Track) Encode() []byte {
	var parameters parameter.List
	var nodes int
	for _, a := range slices.Concat(k.arcs, k.other) {
		parameters, nodes = a.Estimate.Parameters, nodes+len(a.nodes)+1
	}
	c := encoder(parameters, nodes)
	c.track(k)
	return slices.Clip(c.data)
}

// DecodeTrack restores what Track.Encode stored.
func (m *Model) DecodeTrack(data []byte) (k Track, err error) {
	err = m.decode(data, func(c *codec) { c.track(&k) })
	return k, err
}

// encoder starts with the version and the parameters' names, and has room for about so many nodes.
func encoder(parameters parameter.List, nodes int) *codec {
	const nodeSize = 2100
	c := &codec{version: arcVersion, parameters: parameters}
	c.data = append(make([]byte, 0, (nodes+1)*nodeSize), arcVersion)
	c.names(parameters.Names())
	return c
}

func (m *Model) decode(data []byte, describe func(*codec)) error {
	if len(data) == 0 || data[0] == 0 {
		return errDamaged
	}
	if data[0] > arcVersion {
		return fmt.Errorf("the stored estimate has version %d; this program reads up to %d", data[0], arcVersion)
	}
	ours, names := m.Force.Parameters, []string{force.DragCoefficient}
	c := codec{decoding: true, version: data[0], data: data[1:], parameters: ours}
	if c.version > 1 {
		names = c.names(nil)
	}
	rest := names
	for i, p := range ours {
		if len(rest) > 0 && rest[0] == p.Name {
			rest = rest[1:]
		} else {
			c.gained[firstParameter+i] = true
		}
	}
	if !c.damaged && len(rest) > 0 {
		return fmt.Errorf("the stored estimate has the parameters %q, but the forces have %q", names, ours.Names())
	}
	c.means, c.sigmas = m.parameterPriors(parameter.Values{})
	describe(&c)
	if c.damaged || len(c.data) > 0 {
		return errDamaged
	}
	return nil
}

// codec encodes or decodes, so that one description of the format serves both. Encoding changes no value.
type codec struct {
	decoding   bool
	version    byte
	parameters parameter.List
	data       []byte
	damaged    bool // decoding ran past the end, or found what cannot be
	// gained marks the components of the state that the stored one lacks. They get these means and sigmas.
	gained        [maxSize]bool
	means, sigmas Vector
}

// size gives that of the state.
func (c *codec) size() int { return firstParameter + len(c.parameters) }

func (c *codec) names(names []string) []string {
	count := uint8(len(names))
	c.uint8(&count)
	if c.decoding {
		names = make([]string, count)
	}
	for i := range names {
		c.text(&names[i])
	}
	return names
}

func (c *codec) track(k *Track) {
	for _, arcs := range [...]*[]*Arc{&k.arcs, &k.other} {
		count := len(*arcs)
		integer(c, &count)
		for i := 0; i < count && !c.damaged; i++ {
			if c.decoding {
				*arcs = append(*arcs, new(Arc))
			}
			c.arc((*arcs)[i])
		}
	}
	suspects := k.suspicion.arc != nil
	if c.bool(&suspects); suspects {
		if c.decoding {
			k.suspicion.arc = new(Arc)
		}
		c.arc(k.suspicion.arc)
		c.float(&k.suspicion.evidence)
		integer(c, &k.suspicion.age)
	}
	recent := len(k.recent)
	integer(c, &k.misses, &recent)
	for i := 0; i < recent && !c.damaged; i++ {
		if c.decoding {
			k.recent = append(k.recent, signature{})
		}
		s := &k.recent[i]
		integer(c, &s.first, &s.last)
		c.text(&s.station)
		c.text(&s.hashes)
		c.damaged = c.damaged || len(s.hashes)%hashSize != 0
	}
	c.damaged = c.damaged || len(k.recent) > 0 && len(k.arcs) == 0
}

func (c *codec) arc(a *Arc) {
	c.estimate(&a.Estimate)
	c.estimate(&a.prior)
	nodes := len(a.nodes)
	integer(c, &a.Count, &a.DegreesOfFreedom, &nodes)
	c.float(&a.ChiSquare, &a.NIS)
	c.bool(&a.diffuse)
	if c.version > 1 {
		c.bool(&a.tail)
		c.log(&a.log)
		c.tether(a)
	}
	for i := range a.noiseCosts {
		c.floats(a.noiseCosts[i][:])
	}
	for i := 0; i < nodes && !c.damaged; i++ {
		if c.decoding {
			a.nodes = append(a.nodes, node{observation: new(Observation)})
		}
		n := &a.nodes[i]
		c.observation(n.observation)
		c.vector(&n.state, &c.means)
		c.leg(&n.leg)
	}
	c.damaged = c.damaged || a.diffuse && len(a.nodes) == 0
}

func (c *codec) estimate(e *Estimate) {
	integer(c, &e.Epoch)
	c.bool(&e.Retrograde)
	c.vector(&e.Mean, &c.means)
	c.matrix(&e.Root, &c.sigmas)
	c.uint8(&e.Noise.Force)
	c.uint8(&e.Noise.Bias)
	if c.version > 1 {
		c.considered(&e.considered)
	}
	if c.decoding {
		e.Parameters, c.damaged = c.parameters, c.damaged || !e.Noise.valid()
	}
}

func (c *codec) considered(all *[]considered) {
	count := len(*all)
	integer(c, &count)
	for i := 0; i < count && !c.damaged; i++ {
		if c.decoding {
			*all = append(*all, considered{})
		}
		one := &(*all)[i]
		c.text(&one.station)
		for k := range one.shifts {
			c.vector(&one.shifts[k], new(Vector))
		}
	}
}

func (c *codec) log(g *logbook) {
	v := &g.open
	integer(c, &g.read, &v.Start, &v.End)
	c.bool(&v.Thrust)
	c.float(&v.Change.X, &v.Change.Y, &v.Change.Z, &g.thrust)
}

func (c *codec) tether(a *Arc) {
	present := a.tether != nil
	if c.bool(&present); !present {
		return
	}
	if c.decoding {
		a.tether = new(tether)
	}
	integer(c, &a.tether.epoch)
	c.vector(&a.tether.from, &c.means)
	c.vector(&a.tether.to, &c.means)
	c.matrix(&a.tether.transition, &ones)
	c.matrix(&a.tether.noise, new(Vector))
}

func (c *codec) lasting(o *Observation) {
	present := o.lasting != nil
	if c.bool(&present); !present {
		return
	}
	if c.decoding {
		o.lasting = new(lasting)
	}
	l := o.lasting
	integer(c, &l.era)
	c.floats(l.applied[:])
	c.floats(l.sigmas[:])
	c.float(&l.sharedClock)
	for i := range l.effects {
		for k := range l.effects[i] {
			c.floats(l.effects[i][k][:])
		}
	}
}

func (c *codec) observation(o *Observation) {
	if c.version > 1 {
		c.text(&o.Station)
		c.lasting(o)
	}
	integer(c, &o.State.Epoch)
	for _, v := range [...]*vec.V3{&o.State.Position, &o.State.Velocity} {
		c.float(&v.X, &v.Y, &v.Z)
	}
	c.uint8(&o.DegreesOfFreedom)
	c.floats(o.site[:])
	for i := range o.levels {
		e := &o.levels[i]
		for j := range e.root {
			c.floats(e.root[j][:])
		}
		c.floats(e.right[:])
		c.float(&e.rest)
	}
}

func (c *codec) leg(l *leg) {
	var zeros Vector
	c.vector(&l.from, &c.means)
	c.vector(&l.to, &c.means)
	c.matrix(&l.transition, &ones)
	c.float(&l.span)
	c.components(l.motionRate[:], firstParameter, &zeros)
	c.components(l.noiseSize[:], firstParameter, &ones)
	c.bool(&l.coarse)
	if c.version > 1 {
		c.bool(&l.bridge.open)
		c.float(&l.bridge.burn, &l.bridge.thrust, &l.bridge.across)
	}
}

// matrix takes the diagonal's gained components from a vector.
func (c *codec) matrix(m *Matrix, diagonal *Vector) {
	if c.decoding {
		m.size = c.size()
	}
	var zeros Vector
	for i := range c.size() {
		if c.gained[i] {
			m.row[i][i] = diagonal[i]
		} else {
			c.vector(&m.row[i], &zeros)
		}
	}
}

func (c *codec) vector(v, gained *Vector) { c.components(v[:], 0, gained) }

// components codes those of the state from the first on. The gained ones are taken from a vector.
func (c *codec) components(values []float64, first int, gained *Vector) {
	for i := first; i < c.size(); i++ {
		if c.gained[i] {
			values[i-first] = gained[i]
		} else {
			c.float(&values[i-first])
		}
	}
}

// take gives the next bytes when decoding, or zeros past the end.
func (c *codec) take(n int) (taken []byte) {
	if c.damaged = c.damaged || n > len(c.data); c.damaged {
		return make([]byte, 8)
	}
	taken, c.data = c.data[:n], c.data[n:]
	return taken
}

func (c *codec) floats(values []float64) {
	for i := range values {
		c.float(&values[i])
	}
}

func (c *codec) float(values ...*float64) {
	for _, x := range values {
		if c.decoding {
			*x = math.Float64frombits(binary.LittleEndian.Uint64(c.take(8)))
		} else {
			c.data = binary.LittleEndian.AppendUint64(c.data, math.Float64bits(*x))
		}
	}
}

// integer takes eight bytes for each.
func integer[T ~int | ~int64](c *codec, values ...*T) {
	for _, x := range values {
		if c.decoding {
			*x = T(binary.LittleEndian.Uint64(c.take(8)))
		} else {
			c.data = binary.LittleEndian.AppendUint64(c.data, uint64(*x))
		}
	}
}

func (c *codec) uint8(x *uint8) {
	if c.decoding {
		*x = c.take(1)[0]
	} else {
		c.data = append(c.data, *x)
	}
}

func (c *codec) bool(x *bool) {
	switch {
	case c.decoding:
		*x = c.take(1)[0] != 0
	case *x:
		c.data = append(c.data, 1)
	default:
		c.data = append(c.data, 0)
	}
}

// text is its length in bytes, and then those.
func (c *codec) text(x *string) {
	length := uint32(len(*x))
	if c.decoding {
		*x = string(c.take(int(binary.LittleEndian.Uint32(c.take(4)))))
	} else {
		c.data = append(binary.LittleEndian.AppendUint32(c.data, length), *x...)
	}
}
