package expr

import (
	"bytes"
	"fmt"
	"math"
	"time"
	"unicode"

	"orbpipe/pipe"
)

// builder compiles a call of a function from its compiled arguments.
type builder func(c *Compiler, args []*Expr) *Expr

// function is one row of the table. An aggregate has no builder: an operator evaluates it.
type function struct {
	least, most int // arguments
	build       builder
}

const many = 64

var functions = map[string]function{
	"count": {1, 1, nil}, "sum": {1, 1, nil}, "avg": {1, 1, nil}, "min": {1, 1, nil}, "max": {1, 1, nil},
	"first": {1, 1, nil}, "last": {1, 1, nil}, "circular_mean": {1, 1, nil},
	"stddev": {1, 1, nil}, "stddev_samp": {1, 1, nil}, "stddev_pop": {1, 1, nil},
	"variance": {1, 1, nil}, "var_samp": {1, 1, nil}, "var_pop": {1, 1, nil},
	"median": {1, 1, nil}, "percentile": {2, 2, nil}, "quantile": {2, 2, nil},

	"coalesce": {1, many, (*Compiler).coalesce},
	"nullif":   {2, 2, (*Compiler).nullIf},
	"if":       {3, 3, (*Compiler).caseOf},
	"least":    {1, many, extreme(-1)},
	"greatest": {1, many, extreme(1)},

	"abs":     {1, 1, absolute},
	"sign":    {1, 1, rounding(signum)},
	"floor":   {1, 1, rounding(math.Floor)},
	"ceil":    {1, 1, rounding(math.Ceil)},
	"ceiling": {1, 1, rounding(math.Ceil)},
	"trunc":   {1, 2, toPlaces(math.Trunc, truncated)},
	"round":   {1, 2, toPlaces(math.Round, rounded)},
	"mod":     {2, 2, operator("%")},
	"pow":     {2, 2, operator("^")},
	"power":   {2, 2, operator("^")},
	"sqrt":    {1, 1, unary(math.Sqrt)},
	"cbrt":    {1, 1, unary(math.Cbrt)},
	"exp":     {1, 1, unary(math.Exp)},
	"ln":      {1, 1, unary(math.Log)},
	"log2":    {1, 1, unary(math.Log2)},
	"log10":   {1, 1, unary(func(x float64) float64 { return logarithm(10, x) })},
	"log":     {2, 2, folded(logarithm)},
	"hypot":   {2, many, folded(math.Hypot)},
	"pi":      {0, 0, func(*Compiler, []*Expr) *Expr { return numeric(constant(Real(math.Pi))) }},
	"radians": {1, 1, unary(func(x float64) float64 { return x * degree })},
	"degrees": {1, 1, unary(func(x float64) float64 { return x / degree })},
	"sin":     {1, 1, unary(math.Sin)},
	"cos":     {1, 1, unary(math.Cos)},
	"tan":     {1, 1, unary(math.Tan)},
	"asin":    {1, 1, unary(math.Asin)},
	"acos":    {1, 1, unary(math.Acos)},
	"atan":    {1, 1, unary(math.Atan)},
	"atan2":   {2, 2, folded(math.Atan2)},
	"sinh":    {1, 1, unary(math.Sinh)},
	"cosh":    {1, 1, unary(math.Cosh)},
	"tanh":    {1, 1, unary(math.Tanh)},
	"sind":    {1, 1, unary(SinDegrees)},
	"cosd":    {1, 1, unary(CosDegrees)},
	"tand":    {1, 1, unary(func(x float64) float64 { return SinDegrees(x) / CosDegrees(x) })},
	"asind":   {1, 1, unary(func(x float64) float64 { return math.Asin(x) / degree })},
	"acosd":   {1, 1, unary(func(x float64) float64 { return math.Acos(x) / degree })},
	"atand":   {1, 1, unary(func(x float64) float64 { return math.Atan(x) / degree })},
	"atan2d":  {2, 2, folded(func(y, x float64) float64 { return math.Atan2(y, x) / degree })},

	"upper":       {1, 1, recased(unicode.ToUpper)},
	"lower":       {1, 1, recased(unicode.ToLower)},
	"length":      {1, 1, length},
	"trim":        {1, 2, trimmed(bytes.TrimFunc)},
	"ltrim":       {1, 2, trimmed(bytes.TrimLeftFunc)},
	"rtrim":       {1, 2, trimmed(bytes.TrimRightFunc)},
	"substr":      {2, 3, substring},
	"substring":   {2, 3, substring},
	"left":        {2, 2, end(false)},
	"right":       {2, 2, end(true)},
	"lpad":        {2, 3, padded(true)},
	"rpad":        {2, 3, padded(false)},
	"replace":     {3, 3, replace},
	"split_part":  {3, 3, splitPart},
	"concat":      {1, many, func(c *Compiler, args []*Expr) *Expr { return c.concatenate(args, false) }},
	"concat_ws":   {2, many, separated},
	"repeat":      {2, 2, repeat},
	"reverse":     {1, 1, reverse},
	"strpos":      {2, 2, position},
	"starts_with": {2, 2, textTest(bytes.HasPrefix)},
	"ends_with":   {2, 2, textTest(bytes.HasSuffix)},
	"contains":    {2, 2, textTest(bytes.Contains)},
	"regexp_like": {2, 2, regexpLike},

	"year":        {1, 1, field(time.Time.Year)},
	"month":       {1, 1, field(func(t time.Time) int { return int(t.Month()) })},
	"day":         {1, 1, field(time.Time.Day)},
	"day_of_year": {1, 1, field(time.Time.YearDay)},
	"quarter":     {1, 1, field(func(t time.Time) int { return (int(t.Month()) + 2) / 3 })},
	"week":        {1, 1, field(isoWeek)},
	"dow":         {1, 1, field(func(t time.Time) int { return int(t.Weekday()) })},
	"isodow":      {1, 1, field(func(t time.Time) int { return int(t.Weekday()+6)%7 + 1 })},
	"hour":        {1, 1, field(time.Time.Hour)},
	"minute":      {1, 1, field(time.Time.Minute)},
	"second":      {1, 1, ofTime(secondOfMinute)},
	"unix":        {1, 1, ofTime(unixSeconds)},
	"mjd":         {1, 1, ofTime(modifiedJulianDate)},
	"date":        {1, 1, date},
	"timestamp":   {1, 1, func(c *Compiler, args []*Expr) *Expr { return temporal(pipe.ISO, c.Time(args[0])) }},
	"from_mjd":    {1, 1, fromNumber(pipe.MJD)},
	"from_unix":   {1, 1, fromNumber(pipe.Seconds)},
	"date_trunc":  {2, 2, dateTrunc},
	"time_bucket": {2, 2, timeBucket},
}

func (f function) arity() string {
	switch {
	case f.most == 1:
		return "1 argument"
	case f.least == f.most:
		return fmt.Sprintf("%d arguments", f.least)
	default:
		return fmt.Sprintf("%d to %d arguments", f.least, f.most)
	}
}

func operator(symbol string) builder {
	return func(c *Compiler, args []*Expr) *Expr { return c.arithmetic(symbol, args[0], args[1]) }
}
