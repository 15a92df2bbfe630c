package correlate

// Hindrance says why a tracklet is pending.
type Hindrance uint8

// The hindrances. All but the first concern one object, which the event has in Others.
const (
	Unknown    Hindrance = iota // it fits no object, and founds none
	Contested                   // another tracklet of its pass fits the object as well
	Neighbour                   // the object is predicted too poorly to be told from a neighbour
	PoorFit                     // it fits so poorly that another pass must confirm it
	Doubtful                    // it fits, but a small manoeuvre would explain it about as well
	Manoeuvred                  // it fits best after a manoeuvre, which another pass must confirm
)

// wait notes why the tracklet that is being decided does not join an object.
func (c *Catalog) wait(why Hindrance, o *Object) {
	c.waiting = Event{Hindrance: why, Others: []int64{o.Key}}
}
