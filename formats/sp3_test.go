package formats_test

import "testing"

func FuzzSP3(f *testing.F) {
	f.Add([]byte(`#dV2016 12 31 23 59  0.00000000       2 ORBIT IGS14 FIT TEST
%c M  cc UTC ccc cccc
*  2016 12 31 23 59 60.00000000
PG01 -11000.100000 -10400.200000  21900.300000    100.000000 18 18 18 219 EP  MP
EP    55   55   55     222
VG01  20200.100000 -18400.200000   1300.300000     -4.000000
P  2      0.000000      0.000000      0.000000 999999.999999
EOF
`), "", false)
	f.Fuzz(checkAnyInput)
}
