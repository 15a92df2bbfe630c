package odm

import (
	"slices"

	"orbpipe/formats/internal/ccsds"
	"orbpipe/pipe"
)

// parameters gathers an OPM. Its keywords are all different, so its blocks do not matter.
type parameters struct {
	segment
	data       ccsds.Fields
	covariance bool
	// manoeuvres holds the keywords of each, in the message's order.
	manoeuvres []ccsds.Fields
}

const mostManoeuvres = 10_000

func parseOPM(in *ccsds.Messages, start ccsds.Event) (ccsds.Parts[orbit], error) {
	p := parameters{segment: segment{metadata: ccsds.Fields{Start: start}, skipped: &in.Skipped}}
	p.data.Start = start
	var rows []orbit
	_, err := in.Record(start, p.take, func() (fault error) {
		rows, fault = p.complete()
		return fault
	})
	return ccsds.OnePart(rows...), err
}

func (p *parameters) take(e ccsds.Event) error {
	switch {
	case e.Kind == ccsds.Comment:
		p.note(e)
	case slices.Contains(unusedKeywords, e.Name):
	case slices.Contains(metadataKeywords, e.Name):
		return p.metadata.Set(e)
	case e.Name == "MAN_EPOCH_IGNITION" && len(p.manoeuvres) == mostManoeuvres:
		return e.Errorf("the message has more than the limit of %d manoeuvres", mostManoeuvres)
	case e.Name == "MAN_EPOCH_IGNITION":
		p.manoeuvres = append(p.manoeuvres, ccsds.Fields{Start: e, Events: map[string]ccsds.Event{e.Name: e}})
	case e.Name == "MAN_DURATION" && len(p.manoeuvres) > 0:
		return p.manoeuvres[len(p.manoeuvres)-1].Set(e)
	case isElement(covarianceElements, e.Name):
		p.covariance = true
		return p.data.Set(e)
	case isStateKeyword(e.Name) || isSpacecraftKeyword(e.Name):
		return p.data.Set(e)
	default:
		return p.skipped.Keyword(e.Name, e)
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
	for _, s := range surfaces {
		p.readSurface(s)
	}
	err := p.data.Err
	for i := 0; i < len(p.manoeuvres) && err == nil; i++ {
		err = p.allowFor(&p.manoeuvres[i])
	}
	if err != nil {
		return nil, err
	}
	return p.orbits()
}

func isSpacecraftKeyword(keyword string) bool {
	return keyword == mass.Keyword || slices.ContainsFunc(surfaces[:], func(s surface) bool {
		return keyword == s.area.Keyword || keyword == s.coefficient.Keyword
	})
}

// readSurface fills a column from its keywords. Their zero gives way to a note, as it may stand for an unknown value.
func (p *parameters) readSurface(s surface) {
	if p.data.Text(s.area.Keyword) == "" {
		return
	}
	if p.data.Text(s.coefficient.Keyword) == "" || p.data.Text(mass.Keyword) == "" || p.data.Numbers(mass)[0] <= 0 {
		p.skipped.Add(s.area.Keyword+" without a coefficient and a mass", p.data.Events[s.area.Keyword].Place)
		return
	}
	values := p.data.Numbers(s.coefficient, s.area, mass)
	if value := values[0] * values[1] / values[2]; value != 0 || !p.noted[s.note] {
		p.notes[s.note] = string(pipe.AppendNumber(nil, value))
	}
}

// allowFor makes the orbit poor if a manoeuvre is not over by the epoch, since a prediction from it would be wrong.
func (p *parameters) allowFor(manoeuvre *ccsds.Fields) error {
	ignition, duration := manoeuvre.Time("MAN_EPOCH_IGNITION", p.system), 0.0
	if manoeuvre.Text("MAN_DURATION") != "" {
		duration = manoeuvre.Numbers(ccsds.Element{Keyword: "MAN_DURATION", Unit: "s"})[0]
	}
	if manoeuvre.Err != nil {
		return manoeuvre.Err
	}
	if p.states[0].epoch.Sub(ignition).Seconds() > duration {
		p.skipped.Add("a manoeuvre before the epoch, past which the orbit must not be taken back", manoeuvre.Start.Place)
		return nil
	}
	p.skipped.Add("a manoeuvre, for which the orbit is marked as poor", manoeuvre.Start.Place)
	if p.notes[noteStatus] != "poor" {
		p.notes[noteStatus], p.notes[noteReason] = "poor", "the orbit holds only until a manoeuvre at "+ignition.String()
	}
	return nil
}
