package catalog

import (
	"database/sql"
	"fmt"
	"slices"

	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/parameter"
)

const useNewer = "use a newer orbpipe"

// names ties the ids of a catalogue's kinds and parameters to this program's, by name. Each list is in the order of
// the ids, which count from zero and never change. So nothing stored depends on the order of a table in the code.
type names struct {
	kinds      []measure.Kind
	parameters parameter.List // without priors
}

// names refuses a catalogue that this program would misread.
func (t *transaction) names() (n names, err error) {
	if err := t.each(n.scanKind, "SELECT id, name, unit FROM catalog_kinds ORDER BY id"); err != nil {
		return n, err
	}
	err = t.each(n.scanParameter, "SELECT id, name, unit, owner FROM catalog_parameters ORDER BY id")
	return n, err
}

func (n *names) scanKind(rows *sql.Rows) error {
	var id int
	var name, unit string
	if err := rows.Scan(&id, &name, &unit); err != nil {
		return err
	}
	kind, err := kindNamed(name)
	switch {
	case err != nil:
		return err
	case id != len(n.kinds):
		return errDamaged
	case unit != kind.Definition().Unit:
		return fmt.Errorf("the catalogue has %s in %s, but this program has it in %s", name, unit, kind.Definition().Unit)
	}
	n.kinds = append(n.kinds, kind)
	return nil
}

func kindNamed(name string) (measure.Kind, error) {
	for kind := range measure.Kinds {
		if kind.String() == name {
			return kind, nil
		}
	}
	return 0, fmt.Errorf("the catalogue has the measurement kind %q, which this program does not know: %s", name, useNewer)
}

func (n *names) scanParameter(rows *sql.Rows) error {
	var id int
	var p parameter.Parameter
	err := rows.Scan(&id, &p.Name, &p.Unit, &p.Owner)
	switch {
	case err != nil:
		return err
	case id != len(n.parameters):
		return errDamaged
	case id >= parameter.Max:
		return fmt.Errorf("the catalogue has more than %d parameters: %s", parameter.Max, useNewer)
	}
	n.parameters = append(n.parameters, p)
	return nil
}

// addNames gives the next ids to the kinds and parameters that the catalogue lacks. It refuses a catalogue with a
// parameter that the forces do not declare alike.
func (k *Keeper) addNames() error {
	declared := k.model.Force.Parameters
	for _, p := range k.names.parameters {
		if i := declared.Index(p.Name); i < 0 || declared[i].Unit != p.Unit || declared[i].Owner != p.Owner {
			return fmt.Errorf("the catalogue has the parameter %q in %s for each %s, "+
				"which this program does not estimate: %s", p.Name, p.Unit, p.Owner, useNewer)
		}
	}
	for _, p := range declared {
		if k.names.parameters.Index(p.Name) >= 0 {
			continue
		}
		id := len(k.names.parameters)
		k.names.parameters = append(k.names.parameters, p)
		err := k.write("INSERT INTO catalog_parameters VALUES ($1, $2, $3, $4)", id, p.Name, p.Unit, string(p.Owner))
		if err != nil {
			return err
		}
	}
	for kind := range measure.Kinds {
		if slices.Contains(k.names.kinds, kind) {
			continue
		}
		id := len(k.names.kinds)
		k.names.kinds = append(k.names.kinds, kind)
		err := k.write("INSERT INTO catalog_kinds VALUES ($1, $2, $3)", id, kind.String(), kind.Definition().Unit)
		if err != nil {
			return err
		}
	}
	return nil
}
