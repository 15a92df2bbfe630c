package chart

import (
	"fmt"
	"math"
)

// onSky projects a direction onto the polar map: x and y are degrees east and north of the zenith.
func onSky(azimuth, elevation float64) point {
	sin, cos := math.Sincos(azimuth * math.Pi / 180)
	return point{(90 - elevation) * sin, (90 - elevation) * cos}
}

// sky draws the polar map, with north up and east to the right.
func (d *drawing) sky(room box) {
	p := d.figure.Panels[0]
	rows := d.legends(room.width())[0]
	d.legend(rows, point{room.left, room.top})
	room.top -= lineHeight * float64(len(rows))

	// The map reaches 8° below the horizon, to hold the azimuth labels, or farther if a point is lower.
	reach := 98.0
	for _, s := range p.drawn() {
		reach = max(reach, -s.points.left.x, s.points.right.x, -s.points.bottom.y, s.points.top.y)
	}
	half := max(min(room.width(), room.height())/2-4, 10)
	centre := point{pixelCentre(room.centre().x), pixelCentre(room.centre().y)}
	whole := fittedAxis{span: span{-reach, reach}}
	v := viewport{box{centre.x - half, centre.y - half, centre.x + half, centre.y + half}, whole, whole}
	for azimuth := 0; azimuth < 360; azimuth += 30 {
		d.line(gridColour, 1, centre, v.place(onSky(float64(azimuth), 0)))
		label, size := fmt.Sprintf("%d°", azimuth), textSize-2.0
		if azimuth%90 == 0 {
			label, size = "NESW"[azimuth/90:][:1], titleSize-2
		}
		d.text(label, size, v.place(onSky(float64(azimuth), -7)), alignCentre)
	}
	rings := [...]float64{30, 60}
	for _, elevation := range rings {
		d.stroke(gridColour, 1, circle(nil, centre, half*(90-elevation)/reach))
	}
	d.stroke(frameColour, 1, circle(nil, centre, half*90/reach))
	d.series(p, v)
	for _, elevation := range rings {
		at := v.place(onSky(90, elevation))
		d.text(fmt.Sprintf("%g°", elevation), textSize-2, point{at.x + 3, at.y + 8}, alignLeft)
	}
	for _, note := range p.Notes {
		d.note(note.Text, v.place(onSky(note.X, note.Y)), centre)
	}
}

// note circles a point and writes a text beside it, towards the map's centre.
func (d *drawing) note(text string, at, centre point) {
	d.stroke(textColour, 1, circle(nil, at, 4))
	rise := centre.y - at.y
	beside, align := point{at.x + 10, at.y + math.Copysign(4+0.07*math.Abs(rise), rise)}, float64(alignLeft)
	if at.x > centre.x {
		beside.x, align = at.x-10, alignRight
	}
	d.text(d.truncate(text, textSize, 200), textSize, beside, align)
}
