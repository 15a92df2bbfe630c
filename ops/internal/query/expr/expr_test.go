package expr_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"
	"time"

	"orbpipe/ops/internal/query/expr"
	"orbpipe/pipe"
)

// sample gives the one tuple that the tests evaluate on.
func sample() (pipe.Schema, *expr.Tuple) {
	schema := pipe.NewSchema("time", "mjd", "range", "id", "ten", "name", "none", "big", "n", "rise", "set",
		"odd name", "flag", "label")
	schema.Columns[schema.Index("n")].Type, schema.Columns[schema.Index("label")].Type = pipe.Integer, pipe.Text
	schema.Relation = true
	var batch pipe.Batch
	batch.AppendLine([]byte("2016-12-31T23:59:60.5Z,56618.5,1200.50,00010,10.0,Zürich 5%,,9007199254740993,7," +
		"2013-11-22T09:30:49Z,2013-11-22T09:30:49.5Z,3,TRUE,12"))
	batch.EndRow(pipe.Stamp{Time: pipe.FromUTC(time.Unix(0, 0)), Retract: true,
		Place: pipe.Place{File: "a.csv", Line: 7}})
	t := new(expr.Tuple)
	t.Load(&batch, 0)
	return schema, t
}

func compile(text string, typed bool) (*expr.Expr, *expr.Tuple, error) {
	n, err := expr.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	schema, tuple := sample()
	c := expr.NewCompiler(schema, typed)
	return c.Compile(n), tuple, c.Err()
}

// values holds lines of "expression → cell". The cells follow SQL's rules and were worked out from them.
const values = `
1 + 2 * 3 - -4 → 11
2 ^ 3 ^ 2 → 512
-2 ^ 2 → -4
7 / 2 → 3.5
n / 2 → 3
-n / 2 → -3
n / 2.0 → 3.5
n / 2.0d → 3.5
ten / 4 → 2.5
cast(range as integer) / 7 → 171.42857142857142
-7 % 3 → -1
7.5 % 2 → 1.5
1 / 0 →
n / 0 →
n % 0 →
sqrt(-1) →
ln(0) →
1e308 * 10 →
none + 1 →
none ^ 0 →
RANGE → 1200.50
range + 0 → 1200.5
id → 00010
big + 1 → 9007199254740994
big - 9007199254740992 → 1
big * 3 → 27021597764222979
big % 10 → 3
big / 3 → 3002399751580331
-big → -9007199254740993
round(big) → 9007199254740993
9223372036854775807 - 1 → 9223372036854775806
9223372036854775807 + 1 → 9223372036854776000
big = 9007199254740992 → false
big > 9007199254740992 → true
id = 10 → true
id = ten → false
id <= ten → true
id = '10' → false
ten = 10 → true
ten < range → true
ten > '9' → false
name > ten → true
label = '12' → true
none = none →
none = '' → true
name <> '' → true
none is null and name is not null → true
none > 1 or true → true
none > 1 or false →
none > 1 and false → false
not none > 1 →
flag and flag = true → true
range between 1200.5 and 1300 → true
range + 1 not between 1 and 2 → true
id in (9, 10) → true
id in (9, null) →
id not in (9, 11) → true
ten in (1, 2, 3, 10.00) and -n in (1, 2, 3, -7) and 0 * -1 in (0, 1, 2, 3) → true
big in (1, 2, 3, 9007199254740992) → false
big in (1, 2, 3, 9007199254740993) → true
id in ('1', '2', '10', '010') → false
id in ('1', '2', '3', '00010') and ten in ('1', 2, '3', n + 3) → true
id in (1, 2, 3, null) →
none in (1, 2, 'a', 'b') →
none in ('a', 'b', 'c', '') and rise in ('a', 'b', 'c', '2013-11-22 09:30:49') → true
none is distinct from 1 and none is not distinct from null and ten is not distinct from 10 → true
ten is distinct from 10 or none is distinct from none → false
flag is true and (none > 1) is not true and (none > 1) is not false and (n < 1) is false and (none > 1) is unknown → true
-range::integer || n::double / 2 → -12003.5
cast(pi() as decimal(10, 2)) || '|' || range::numeric(8, 0) || '|' || cast(rise as date) → 3.14|1201|2013-11-22
substring(name from 2 for 3) || position('r' in name) || len(name) || ifnull(none, 0) → üri390
date_part('doy', rise) + extract(epoch from rise) → 1385112975
date_trunc('week', rise) → 2013-11-18T00:00:00.000Z
date_trunc('week', 2013-11-24T23:00Z) = date_trunc('week', 2013-11-18) → true
date_trunc('quarter', rise) → 2013-10-01T00:00:00.000Z
name = "name" or 'name' = 'a' → false
name like 'Z_r%5_' → true
name like 'z%' → false
name ilike 'zÜ%' → true
name like '%5!%' escape '!' → true
name like '%ü%ü%' → false
'aab' like '%ab' → true
case when none > 1 then 'a' when ten > 1 then 'b' end → b
case n when 1 then 'one' end →
case when false then 1 else id end → 00010
coalesce(none, id, 0) → 00010
coalesce(none + 1, 2) → 2
nullif(ten, 10) →
if(n > 5, 'many', 'few') → many
least(range, none, ten) → 10.0
greatest(1, n, 3) → 7
round(2.5) || round(-2.5) → 3-3
round(range, -2) → 1200
round(pi(), 3) → 3.142
floor(-1.5) || ceil(-1.5) || trunc(-1.5) || sign(-0.2) || abs(-4) → -2-1-1-14
log10(1000) + log(2, 8) + log2(4) → 8
hypot(2, 3, 6) → 7
sind(30) + cosd(60) + cosd(90) + sind(-270) → 2
atan2d(1, -1) → 135
degrees(radians(90)) → 90
round(1.005, 2) || ' ' || round(-0.285, 2) → 1.01 -0.29
round(0.49999999999999994, 0) || ' ' || round(1e17, 0) → 0 100000000000000000
trunc(0.29, 2) || ' ' || trunc(-1.999, 1) || ' ' || trunc(1299, -2) → 0.29 -1.9 1200
cast(n as boolean) and range::bool and 'TRUE'::boolean and not 0::bool → true
left(name, -3) || '|' || right(name, -7) || '|' || left(name, 1.9) → Zürich|5%|Z
left(name, -20) →
substr(name, 4, -2) || '|' || substr(name, -1, -2) || '|' || substr(name, 0, 2) || substr(name, 2, -5) → ür| 5|ZZ
split_part('a-b-c', '-', -1) || split_part('a-b-c', '-', -3) → ca
split_part('a-b-c', '-', -4) →
trim(leading '0' from id) || rtrim(id, '01') is null and trim(both from ' a ') || trim('xyaxy', 'yx') = 'aa' → true
concat_ws('-', none, n, none, id) || repeat('ab', 2) || reverse('Zü') || lpad(n, 2) → 7-00010ababüZ 7
name > '' and name not like '' and starts_with(name, '') and length('') = 0 and strpos(name, '') = 1 → true
strpos(name, none) →
12345678901234567891 → 12345678901234567891
coalesce(none + 1, -12345678901234567891) → -12345678901234567891
12345678901234567891 > 12345678901234567890 and -12345678901234567891 < -12345678901234567890 → true
99999999999999999999 < 100000000000000000000 and 100000000000000000000 = 1e20 → true
upper(name) || length(name) → ZÜRICH 5%9
name || none →
concat(none, id, "it's", 'a''b') → 00010it'sa'b
substr(name, 2, 3) || '|' || substr(name, -2) → üri|5%
left(name, 2) || right(name, 2) → Zü5%
lpad(n, 3, '0') || rpad(id, 2, 'x') → 00700010
trim('  a ') || replace('abab', 'a', '') → abb
split_part('a-b-c', '-', 2) || strpos(name, 'r') → b3
starts_with(name, 'Zü') and contains(name, 'ch') and regexp_like(name, '\d%$') → true
second(time) → 60.5
time + 1 → 2017-01-01T00:00:00.500Z
time - 1 minute → 2016-12-31T23:59:00.500Z
2017-01-01 - time → 0.5
time > '2016-12-31 23:59:59.9' → true
time = timestamp '2017-01-01T00:59:60.5+01:00' → true
mjd = 2013-11-22T12:00Z → true
mjd > '2013-11-22' → true
mjd - 56618 → 0.5
mjd + interval '6' hour → 56618.75000000000
timestamp(mjd) → 2013-11-22T12:00:00.000Z
mjd(rise) > 56618.396 → true
set - rise → 0.5
set > rise → true
none - rise →
rise + 500 ms = set → true
ten + 2 min → 130
year(rise) || '/' || day_of_year(rise) || '/' || extract(hour from rise) || '/' || date(mjd) → 2013/326/9/2013-11-22
unix(rise) → 1385112649
from_unix(1385112649.25) → 2013-11-22T09:30:49.250Z
from_mjd(mjd - 0.5) → 2013-11-22T00:00:00.000Z
date_trunc('month', rise) → 2013-11-01T00:00:00.000Z
time_bucket(20 s, rise) → 2013-11-22T09:30:40.000Z
time_bucket(5, -n) → -10
time_bucket(3 months, rise) = time_bucket('1 quarter', rise) and time_bucket(2 years, rise) = 2012-01-01 → true
quarter(rise) || '/' || week(rise) || '/' || extract(dow from rise) || '/' || isodow(2013-11-24) → 4/47/5/7
rise + interval '1' month → 2013-12-22T09:30:49.000Z
1 year + rise - interval '-2 months' → 2015-01-22T09:30:49.000Z
2021-01-31 + 1 month → 2021-02-28T00:00:00.000Z
2020-02-29T12:00Z - interval '1' year → 2019-02-28T12:00:00.000Z
2021-01-31 + 1 month + 1 month = 2021-03-28 and 2021-01-31 + (1 month + 1 month) = 2021-03-31 → true
2021-01-30 + interval '1 month 2 days 01:30:05.5' → 2021-03-02T01:30:05.500Z
2021-01-01 + interval '-1-6' year to month + interval '2 01:30' day to minute → 2019-07-03T01:30:00.000Z
2021-01-01 + n * interval '1.5' year - interval (n - 5) months → 2031-05-01T00:00:00.000Z
time + 1 month → 2017-01-31T23:59:59.500Z
timestamp(mjd + 1 month) → 2013-12-22T12:00:00.000Z
rise + none * 1 month →
rise + 190 years →
interval '1h 30min' + interval '-01:00' + interval '90' → 1890
op || op_time → -1970-01-01T00:00:00.000Z
1 /* a */ + 1 -- b → 2
` + "`odd name` * 2 → 6\n"

func eachValue(visit func(text, want string)) {
	for line := range strings.Lines(values[1:]) {
		text, want, _ := strings.Cut(line, " →")
		visit(text, strings.TrimSpace(want))
	}
}

func TestValuesCostNoAllocation(t *testing.T) {
	eachValue(func(text, want string) {
		e, tuple, err := compile(text, false)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			return
		}
		cell := e.Append(nil, tuple)
		if fault := tuple.Fault(); string(cell) != want || fault != nil {
			t.Errorf("%s gives %q, %v; want %q", text, cell, fault, want)
		}
		// The regexp package pools its memory, and the race detector empties pools.
		if n := testing.AllocsPerRun(5, func() { cell = e.Append(cell[:0], tuple) }); n > 0 &&
			!strings.Contains(text, "regexp") {
			t.Errorf("%s allocates %v times", text, n)
		}
	})
}

func TestWholeLiteralsTruncateInScripts(t *testing.T) {
	if e, tuple, err := compile("7 / 2", true); err != nil || string(e.Append(nil, tuple)) != "3" ||
		e.Declared != pipe.Integer {
		t.Errorf("got %+v, %v", e, err)
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"range > > 1":                "expected a column or a value, not \">\"\n  range > > 1\n          ^",
		"'ü' = rnage":                "there is no column \"rnage\"; nearest: range, name, none\n  'ü' = rnage\n        ^",
		"(range\n+ 1":                "line 2: expected \")\", not the end\n  + 1\n     ^",
		"1 < range < 2":              "comparisons do not chain",
		"range > 1 && ten":           "write and",
		"name = 'x":                  "never closed",
		"sqr(2)":                     "nearest: sqrt",
		"round()":                    "round takes 1 to 2 arguments, not 0",
		"log(2)":                     "write ln(x)",
		"avg(range) > 1":             "belongs in aggregate",
		`"range" + 1`:                "is text, not a number",
		`"name" = 'a'`:               "this tests no column",
		`"id" is null`:               "this tests no column",
		"label + 1":                  "a number is needed here, but label is text",
		"time * 2":                   "but time is a time",
		"time > 5":                   "a time is needed here",
		"time > 'soon'":              "is not a time",
		"time + 1d":                  "write 1 days",
		"not range + 1":              "a condition is needed",
		"2013-02-30":                 "has no day 30",
		"1 month":                    "no fixed length",
		"range > 1 year":             "no fixed length",
		"1 month - time":             "no fixed length",
		"time + 1.5 months":          "not a whole number of months",
		"interval '1 2'":             "expected a duration",
		"interval '1' year to month": "a number for each unit",
		"3x":                         "3x is not a number",
		strings.Repeat("case ", 40) + "1" +
			strings.Repeat(" when 1 then 2 when 2 then 1 end", 40): "too long to be compared",
		strings.Repeat("(", 300):            "nested too deeply",
		strings.Repeat("1+", 30000) + "one": "too long",
	} {
		if _, _, err := compile(text, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s gives %v; want %s", text, err, want)
		}
	}
}

func TestRunawayExpressionsAreFaults(t *testing.T) {
	const long = "repeat(name, 1e5)"
	for text, want := range map[string]string{
		"repeat(name, 1e18)":                            "over 1 MiB",
		strings.Repeat("length("+long+") + ", 99) + "1": "over 64 MiB",
		long + " like '%' || " + long:                   "so long a pattern",
		"regexp_like(" + long + ", 'x{1,1000}y')":       "so long a pattern",
		"trim(" + long + ", " + long + ")":              "so long a pattern",
	} {
		e, tuple, _ := compile(text, false)
		e.Append(nil, tuple)
		if fault := tuple.Fault(); fault == nil || !strings.Contains(fault.Error(), want) {
			t.Errorf("%.40s gives %v; want %s", text, fault, want)
		}
	}
}

func TestFaultNamesThePlace(t *testing.T) {
	e, tuple, _ := compile("1 + name", false)
	e.Append(nil, tuple)
	if fault := tuple.Fault(); fault == nil || fault.Error() != `a.csv:7: column name: "Zürich 5%" is not a number` ||
		tuple.Fault() != nil {
		t.Errorf("got %v", fault)
	}
}

var cells = strings.Fields(`0 -0 0.0 00 10 10.0 1e1 +10 010 00010 -10 -10.0 -010 0.5 .50 7.1 7.10 abc ab ABC
	999999999999999 999999999999999.0 1000000000000000 1e15 9007199254740992 9007199254740993 -9007199254740993
	9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809 99999999999999999999 1e20
	123456789012345678901 123456789012345678902 -123456789012345678901 -123456789012345678902
	2013-11-22T09:30:49Z 2013-11-22T09:30:49.000Z 1960-01-01T00:00:00Z`)

func tupleOf(cells ...string) *expr.Tuple {
	var batch pipe.Batch
	batch.AppendStrings(cells...)
	return &expr.Tuple{Row: batch.Pending()}
}

func TestKeysAgreeWithEquality(t *testing.T) {
	for _, text := range []string{"a = b", "a + 0 = b", "upper(a) = b", "a = b_id"} {
		n, _ := expr.Parse(text)
		c := expr.NewCompiler(pipe.NewSchema("a", "b", "b_id"), false)
		equal, left, right := c.Condition(n), c.Compile(n.Args[0]), c.Compile(n.Args[1])
		leftKey, rightKey := c.KeyBeside(left, right), c.KeyBeside(right, left)
		for _, a := range cells {
			for _, b := range cells {
				tuple := tupleOf(a, b, b)
				want, got := equal(tuple) == expr.True, bytes.Equal(leftKey(nil, tuple), rightKey(nil, tuple))
				if tuple.Fault() == nil && got != want {
					t.Errorf("%s is %v of %s and %s, but their keys disagree", text, want, a, b)
				}
			}
		}
	}
}

func TestSortKeysAgreeWithComparisons(t *testing.T) {
	for _, names := range [][]string{{"a", "b"}, {"a_id", "b_id"}} {
		c := expr.NewCompiler(pipe.NewSchema(names...), false)
		n, _ := expr.Parse(names[0] + " < " + names[1])
		less := c.Condition(n)
		up := c.SortKey([]expr.Order{{Value: n.Args[0]}})
		down := c.SortKey([]expr.Order{{Value: n.Args[0], Descending: true}})
		for _, a := range cells {
			for _, b := range cells {
				var x, y expr.Value
				x.Read([]byte(a))
				y.Read([]byte(b))
				want := x.Class < y.Class || x.Class == y.Class && less(tupleOf(a, b)) == expr.True
				if bytes.Compare(up(nil, tupleOf(a)), up(nil, tupleOf(b))) < 0 != want ||
					bytes.Compare(down(nil, tupleOf(a)), down(nil, tupleOf(b))) > 0 != want {
					t.Errorf("%s is %v of %s and %s, but their keys disagree", n, want, a, b)
				}
			}
		}
	}
}

func TestIdentifiersAreKnownByName(t *testing.T) {
	for want, names := range map[pipe.Type]string{
		expr.Identifier: "id ID tracklet_id a.id TrackletId NORAD_CAT_ID id_2 id_pass object_name station serial",
		pipe.Untyped:    "k range grid valid VALID centroid along_track idle count(id) site_height",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := expr.TypeOf(pipe.Column{Name: name}); got != want {
				t.Errorf("%s has the type %d", name, got)
			}
		}
	}
}

// FuzzExpression holds that no text causes a panic, and that a tree prints as text that parses to the same tree.
func FuzzExpression(f *testing.F) {
	eachValue(func(text, _ string) { f.Add(text) })
	f.Fuzz(func(t *testing.T, text string) {
		n, err := expr.Parse(text)
		if usage := new(pipe.UsageError); err != nil {
			if !errors.As(err, &usage) || !strings.HasSuffix(err.Error(), "^") {
				t.Errorf("%q gives %v", text, err)
			}
			return
		}
		if again, err := expr.Parse(n.String()); err != nil || !again.Equal(n) {
			t.Errorf("%q prints as %s, which gives %v, %v", text, n, again, err)
		}
		if e, tuple, err := compile(text, false); err == nil {
			e.Append(nil, tuple)
		}
	})
}
