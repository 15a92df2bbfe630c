package stations

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/astro/earth"
	"orbpipe/ops/internal/astro/measure"
)

func TestEmptyCellsKeepTheirDefaults(t *testing.T) {
	path := filepath.Join(t.TempDir(), "sites.csv")
	const text = "station,latitude,longitude,height_m,sigma_range,sigma_azimuth,mode,power_kw,gain_db,wavelength_m," +
		"pulse_ms,pulses,slew_s,max_scan\nA,1,2,30,0.5,,track,1000,50,0.2,1,010,,unused\n"
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	table, sensors, err := ReadSensors(path)
	if err != nil {
		t.Fatal(err)
	}
	got, usual := table.All[0], measure.NewStation("B", earth.Geodetic{})
	if got.Sigma[measure.Range] != 0.5 || got.Sigma[measure.Azimuth] != usual.Sigma[measure.Azimuth] {
		t.Errorf("the sigmas are %v", got.Sigma)
	}
	if s := sensors[0]; s.Pulses != 10 || s.Slew != 10*time.Second || s.Temperature != 290 || !math.IsInf(s.MaxRange, 1) {
		t.Errorf("the sensor is %+v", s)
	}
}

// FuzzStations checks that a file is refused by name, or else gives stations that can be found, each with its sensor.
func FuzzStations(f *testing.F) {
	f.Add("Name;Lat;Lon;Alt [km];Sigma Range [m];refraction\nTIRA;50°37'N;7,1296;0,293;10;yes\n")
	f.Add("station,latitude,longitude,height_m\nA,1,2,30\na,1,2,30\n")
	f.Add("station,latitude,longitude,height_m,mode,power_kw,gain_db,wavelength_m,pulse_ms\nA,1,2,30,track,1000,50,0.2,1\n")
	f.Fuzz(func(t *testing.T, text string) {
		path := filepath.Join(t.TempDir(), "sites.csv")
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		table, err := Read(path)
		if err != nil {
			if !strings.Contains(err.Error(), path) && !strings.Contains(err.Error(), "earlier command") {
				t.Errorf("the error names no file: %v", err)
			}
			return
		}
		for _, station := range table.All {
			if found, err := table.Find([]byte(station.Name)); found != station {
				t.Errorf("%q is not found: %v", station.Name, err)
			}
		}
		if _, sensors, err := ReadSensors(path); err == nil && len(sensors) != len(table.All) {
			t.Errorf("%d stations have %d sensors", len(table.All), len(sensors))
		}
	})
}
