package chart

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/critbatch/critbatch/internal/text"
)

// extreme bounds the magnitudes drawn, so that no arithmetic on a range overflows.
const extreme = 1e100

func drawable(v float64, log bool) bool {
	return math.Abs(v) <= extreme && (!log || v >= 1/extreme)
}

// labelWidth and labelHeight give the room that a tick's label needs along each axis.
func labelWidth(label string) vg.Length { return vg.Length(5*len(label) + 6) }

func labelHeight(string) vg.Length { return 13 }

// finishAxis styles an axis whose range is that of the data, and widens the
// range where it is empty or a single value.
func finishAxis(a *plot.Axis, log, whole bool) {
	a.Label.TextStyle.Font, a.Tick.Label.Font = sans(10), sans(9)
	a.Label.Padding = 3
	a.Tick.Length = 4

	if a.Min > a.Max {
		a.Min, a.Max = 1, 10
	}
	size := max(math.Abs(a.Min), math.Abs(a.Max))
	switch {
	case size < 1/extreme:
		a.Min, a.Max = 0, 1
	case a.Max-a.Min < 1e-9*size:
		a.Min, a.Max = a.Min-size/2, a.Max+size
	}
	a.Tick.Marker = plot.TickerFunc(linearTicks)
	if log {
		a.Scale, a.Tick.Marker = plot.LogScale{}, plot.TickerFunc(logTicks)
	}
	if whole {
		a.Min, a.Max = math.Floor(a.Min), math.Ceil(a.Max)
		if log {
			a.Min, a.Max = max(a.Min, 1), max(a.Max, 2)
		}
		a.Tick.Marker = onlyWhole(a.Tick.Marker)
	}
}

func onlyWhole(ticker plot.Ticker) plot.TickerFunc {
	return func(low, high float64) []plot.Tick {
		return slices.DeleteFunc(ticker.Ticks(low, high), func(t plot.Tick) bool { return t.Value != math.Round(t.Value) })
	}
}

// linearTicks marks the multiples of 1, 2 or 5 times a power of ten. plot.DefaultTicks
// may label as few as two, and those as "0.00" and "250.00".
func linearTicks(low, high float64) (ticks []plot.Tick) {
	const mostSteps = 7
	power := math.Pow(10, math.Floor(math.Log10((high-low)/mostSteps)))
	step := power
	for _, multiple := range []float64{2, 5, 10} {
		if high-low > mostSteps*step {
			step = multiple * power
		}
	}
	for i := math.Ceil(low / step); i <= high/step; i++ {
		v := text.Significant(i*step, 12) + 0 // +0 turns -0 into 0
		ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 12, 64)})
	}
	return ticks
}

// thinned labels every second tick, or third and so on, where more would run together.
func thinned(ticker plot.Ticker, length vg.Length, room func(label string) vg.Length) plot.TickerFunc {
	return func(low, high float64) []plot.Tick {
		ticks := ticker.Ticks(low, high)
		var labelled []*plot.Tick
		most := len(ticks)
		for i := range ticks {
			if !ticks[i].IsMinor() {
				labelled, most = append(labelled, &ticks[i]), min(most, max(int(length/room(ticks[i].Label)), 2))
			}
		}
		for i, tick := range labelled {
			if stride := (len(labelled) + most - 1) / most; i%stride != 0 {
				tick.Label = ""
			}
		}
		return ticks
	}
}

// padAxis leaves a little room at both ends, so that no line runs along an edge.
func padAxis(a *plot.Axis, log bool) {
	const share = 0.04
	if log {
		factor := math.Pow(a.Max/a.Min, share)
		a.Min, a.Max = a.Min/factor, a.Max*factor
	} else {
		room := share * (a.Max - a.Min)
		a.Min, a.Max = a.Min-room, a.Max+room
	}
}

// logTicks labels a logarithmic axis with a handful of round numbers.
// plot.LogTicks labels powers of ten alone, of which a range may hold none.
func logTicks(low, high float64) []plot.Tick {
	switch ratio := high / low; {
	case ratio < 4:
		return linearTicks(low, high)
	case isPowerOfTwo(low) && isPowerOfTwo(high) && low >= 1 && ratio <= 1<<20: // batch sizes
		return geometricTicks(low, high, 2, 1)
	case ratio < 10:
		return geometricTicks(low, high, 10, 1, 2, 3, 5, 7)
	case ratio < 3000:
		return geometricTicks(low, high, 10, 1, 2, 5)
	}
	return geometricTicks(low, high, 10, 1)
}

// geometricTicks marks the given multiples of the powers of base, and skips
// powers where they would crowd.
func geometricTicks(low, high, base float64, multiples ...float64) []plot.Tick {
	const mostPowers = 10
	first, last := math.Floor(math.Log2(low)/math.Log2(base)), math.Ceil(math.Log2(high)/math.Log2(base))
	stride := math.Ceil((last - first) / mostPowers)

	var ticks []plot.Tick
	for power := first; power <= last; power += stride {
		for _, multiple := range multiples {
			if v := multiple * math.Pow(base, power); low <= v && v <= high {
				ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'g', 7, 64)})
			}
		}
	}
	return ticks
}

func isPowerOfTwo(v float64) bool {
	fraction, _ := math.Frexp(v)
	return fraction == 0.5
}
