package odm

import (
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// parameters gathers an OPM. Its keywords are all different, so its blocks do not matter.
type parameters struct {
	segment
	skipped    *ccsds.Skipped
	data       fields
	covariance bool
	// manoeuvres holds the keywords of each, in the message's order.
	manoeuvres []fields
}

const mostManoeuvres = 10_000

func parseOPM(in *ccsds.Messages, start ccsds.Event) (rows []orbit, err error) {
	p := parameters{segment: segment{metadata: fields{start: start}}, data: fields{start: start}, skipped: &in.Skipped}
	_, err = in.Record(start, p.take, func() (fault error) {
		rows, fault = p.complete()
		return fault
	})
	return rows, err
}

func (p *parameters) take(e ccsds.Event) error {
	switch {
	case e.Kind == ccsds.Comment:
		p.note(e.Value)
	case slices.Contains(unusedKeywords, e.Name):
	case slices.Contains(metadataKeywords, e.Name):
		return p.metadata.set(e)
	case e.Name == "MAN_EPOCH_IGNITION" && len(p.manoeuvres) == mostManoeuvres:
		return e.Errorf("the message has more than the limit of %d manoeuvres", mostManoeuvres)
	case e.Name == "MAN_EPOCH_IGNITION":
		p.manoeuvres = append(p.manoeuvres, fields{start: e, events: map[string]ccsds.Event{e.Name: e}})
	case e.Name == "MAN_DURATION" && len(p.manoeuvres) > 0:
		return p.manoeuvres[len(p.manoeuvres)-1].set(e)
	case isElement(covarianceElements, e.Name):
		p.covariance = true
		return p.data.set(e)
	case isStateKeyword(e.Name) || isElement(dragElements, e.Name):
		return p.data.set(e)
	default:
		p.skipped.Add(e.Name, e.Place)
	}
	return nil
}

func (p *parameters) complete() ([]orbit, error) {
	if err := p.readMetadata(); err != nil {
		return nil, err
	}
	p.addState(&p.data)
	if p.covariance {
		p.addMatrix(&p.data, nil)
	}
	if !slices.ContainsFunc(dragElements, func(e element) bool { return p.data.text(e.keyword) == "" }) {
		values := p.data.numbers(dragElements...)
		p.notes[noteDrag] = string(pipe.AppendNumber(nil, values[0]*values[1]/values[2]))
	}
	err := p.data.err
	for i := 0; i < len(p.manoeuvres) && err == nil; i++ {
		err = p.allowFor(&p.manoeuvres[i])
	}
	if err != nil {
		return nil, err
	}
	return p.orbits(p.skipped)
}

// allowFor makes the orbit poor if a manoeuvre is not over by the epoch, since a prediction from it would be wrong.
func (p *parameters) allowFor(manoeuvre *fields) error {
	ignition, duration := manoeuvre.time("MAN_EPOCH_IGNITION", p.system), 0.0
	if manoeuvre.text("MAN_DURATION") != "" {
		duration = manoeuvre.numbers(element{keyword: "MAN_DURATION", unit: "s"})[0]
	}
	if manoeuvre.err != nil {
		return manoeuvre.err
	}
	if p.states[0].epoch.Sub(ignition).Seconds() > duration {
		p.skipped.Add("a manoeuvre before the epoch, past which the orbit must not be taken back", manoeuvre.start.Place)
		return nil
	}
	p.skipped.Add("a manoeuvre, for which the orbit is marked as poor", manoeuvre.start.Place)
	if p.notes[noteStatus] != "poor" {
		p.notes[noteStatus], p.notes[noteReason] = "poor", "the orbit holds only until a manoeuvre at "+ignition.String()
	}
	return nil
}
