package calibrate

import (
	"math"

	"orbpipe/ops/internal/astro/estimate"
	"orbpipe/ops/internal/astro/measure"
	"orbpipe/ops/internal/astro/numeric"
	"orbpipe/ops/internal/astro/tuning"
)

// scatter sums up one kind's residuals in one pass.
type scatter struct {
	station int
	kind    measure.Kind
	count   float64
	mean    float64
	// variance is about a straight line in time, which takes up the errors of the orbit. It needs three residuals.
	variance float64
}

// scatters sums up the used residuals of one pass.
func scatters(station int, residuals []estimate.Residual) (all []scatter) {
	for kind := range measure.MaxKinds {
		var n, t, r, tt, tr, rr float64
		for _, residual := range residuals {
			if residual.Used && residual.Kind == kind {
				since, value := residual.Time.Sub(residuals[0].Time).Seconds(), residual.Value
				n, t, r, tt, tr, rr = n+1, t+since, r+value, tt+since*since, tr+since*value, rr+value*value
			}
		}
		if spread := tt - t*t/n; n >= 3 && spread > 0 {
			trend := tr - t*r/n
			all = append(all, scatter{station, kind, n, r / n, max(0, rr-r*r/n-trend*trend/spread) / (n - 2)})
		}
	}
	return all
}

// Variances gives that of each kind within one pass, or zero where it has too few residuals. Each is scaled so that the
// median of many passes is the true variance.
func Variances(residuals []estimate.Residual) (variances measure.Values) {
	const least = 5
	for _, s := range scatters(0, residuals) {
		if s.count >= least && s.variance < math.MaxFloat64 {
			root := 1 - 2/(9*(s.count-2)) // of the median of chi-square over its mean: Wilson and Hilferty, 1931
			variances[s.kind] = s.variance / (root * root * root)
		}
	}
	return variances
}

// noise gives the sigma of one kind of one station from its passes, or zero if they are too few. It is the scatter
// within a pass together with that from pass to pass, which a real antenna has too and which does not average out.
func noise(passes []scatter) float64 {
	if len(passes) == 0 {
		return 0
	}
	variances, means := make([]float64, len(passes)), make([]float64, len(passes))
	for i, p := range passes {
		variances[i], means[i] = p.variance, p.mean*p.mean
	}
	usualVariance, usualMean := numeric.Median(variances), numeric.Median(means)
	var within, degreesOfFreedom, between, byChance, count float64
	for _, p := range passes {
		// Weak echoes make some passes several times noisier than most, and those count. Beyond five times, and what
		// chance adds to a short pass, it is a fault.
		own := p.count - 2
		if p.variance <= usualVariance*(25+45/own) && p.mean*p.mean <= 100*usualMean {
			within, degreesOfFreedom = within+own*p.variance, degreesOfFreedom+own
			between, byChance, count = between+p.mean*p.mean, byChance+1/p.count, count+1
		}
	}
	if degreesOfFreedom < tuning.LeastNoiseSamples {
		return 0
	}
	within /= degreesOfFreedom
	return math.Sqrt(within + max(0, between-within*byChance)/count)
}
