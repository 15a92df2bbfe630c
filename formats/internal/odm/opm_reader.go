package odm

import (
	"cmp"
	"slices"
	"strings"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// parameters gathers an OPM. Its keywords are all different, so its blocks do not matter.
type parameters struct {
	segment
	data       fields
	covariance bool
	// manoeuvres holds the keywords of each, in the message's order.
	manoeuvres []fields
}

const mostManoeuvres = 10_000

func (r *reader) readOPM(start ccsds.Event) error {
	var p parameters
	p.metadata.start, p.data.start = start, start
	var fault error
	var text []byte
	err := r.messages.Each(func(e ccsds.Event) error {
		const longestText = 16 << 10
		if len(text) < longestText && e.Kind == ccsds.Field {
			text = append(text, e.Name+" = "+e.Value+"\n"...)
		}
		fault = cmp.Or(fault, p.take(e, &r.messages.Skipped))
		return nil
	})
	if err != nil {
		return err
	}
	if fault == nil {
		fault = p.complete(r)
	}
	if fault != nil {
		return r.in.SetAside(strings.TrimSpace("CCSDS_OPM_VERS = "+start.Value+"\n"+string(text)), fault)
	}
	r.ready = append(r.ready, &p.segment)
	return nil
}

func (p *parameters) take(e ccsds.Event, skipped *ccsds.Skipped) error {
	switch {
	case e.Kind == ccsds.Comment:
		p.note(e.Value)
	case e.Kind == ccsds.Data:
		return e.Errorf("%.40q is not KEYWORD = value", e.Value)
	case e.Kind != ccsds.Field || slices.Contains(unusedKeywords, e.Name):
	case slices.Contains(metadataKeywords, e.Name):
		return p.metadata.set(e)
	case e.Name == "MAN_EPOCH_IGNITION" && len(p.manoeuvres) == mostManoeuvres:
		return e.Errorf("the message has more than the limit of %d manoeuvres", mostManoeuvres)
	case e.Name == "MAN_EPOCH_IGNITION":
		p.manoeuvres = append(p.manoeuvres, fields{start: e, events: []ccsds.Event{e}})
	case e.Name == "MAN_DURATION" && len(p.manoeuvres) > 0:
		return p.manoeuvres[len(p.manoeuvres)-1].set(e)
	case isElement(covarianceElements, e.Name):
		p.covariance = true
		return p.data.set(e)
	case isStateKeyword(e.Name) || isElement(dragElements, e.Name):
		return p.data.set(e)
	default:
		skipped.Add(e.Name, e.Place)
	}
	return nil
}

func (p *parameters) complete(r *reader) error {
	if err := p.readMetadata(); err != nil {
		return err
	}
	if err := p.addState(&p.data); err != nil {
		return err
	}
	if p.covariance {
		if err := p.addMatrix(&p.data, nil); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(dragElements, func(e element) bool { return p.data.text(e.keyword) == "" }) {
		var values [3]float64
		if err := p.data.numbers(dragElements, values[:]); err != nil {
			return err
		}
		p.notes[noteDrag] = string(pipe.AppendNumber(nil, values[0]*values[1]/values[2]))
	}
	for i := range p.manoeuvres {
		if err := p.allowFor(&p.manoeuvres[i], r); err != nil {
			return err
		}
	}
	return p.finish(&r.messages.Skipped)
}

// allowFor makes the orbit poor if a manoeuvre is not over by the epoch, since a prediction from it would be wrong.
func (p *parameters) allowFor(manoeuvre *fields, r *reader) error {
	ignition, err := manoeuvre.time("MAN_EPOCH_IGNITION", p.system)
	if err != nil {
		return err
	}
	var duration [1]float64
	if manoeuvre.text("MAN_DURATION") != "" {
		if err := manoeuvre.numbers([]element{{keyword: "MAN_DURATION", unit: "s"}}, duration[:]); err != nil {
			return err
		}
	}
	if p.states[0].epoch.Sub(ignition).Seconds() > duration[0] {
		r.messages.Skipped.Add("a manoeuvre before the epoch, past which the orbit must not be taken back",
			manoeuvre.start.Place)
		return nil
	}
	r.messages.Skipped.Add("a manoeuvre, for which the orbit is marked as poor", manoeuvre.start.Place)
	if p.notes[noteStatus] != "poor" {
		p.notes[noteStatus], p.notes[noteReason] = "poor", "the orbit holds only until a manoeuvre at "+ignition.String()
	}
	return nil
}
