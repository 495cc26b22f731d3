package main

import (
	"cmp"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/xychart"
)

var (
	linear = common.ScaleDistributionConfig{Type: common.ScaleDistributionLinear}
	log2   = common.ScaleDistributionConfig{Type: common.ScaleDistributionLog, Log: new(2.0)}
	log10  = common.ScaleDistributionConfig{Type: common.ScaleDistributionLog, Log: new(10.0)}
)

type axis struct {
	label string
	scale common.ScaleDistributionConfig
}

// A plot draws the columns of a pivot against one of them, or against its rows.
type plot struct {
	data      pivot
	against   string // the column on the x axis; "" for the row label
	x, y      axis
	show      xychart.XYShowMode
	reference string // a column to draw as a dashed line, if any
}

func (c plot) panel(title, description string) *dashboard.PanelBuilder {
	x := cmp.Or(c.against, c.data.rowField())
	p := c.orWaiting().into(newPanel("xychart", title, description)).
		WithTransformation(toNumber(x)).
		WithTransformation(sortBy(x)).
		Options(xychart.Options{
			Mapping: xychart.SeriesMappingAuto, // every other number is a y
			Series: []xychart.XYSeriesConfig{{
				X: &xychart.XychartXYSeriesConfigX{Matcher: xychart.MatcherConfig{Id: "byName", Options: x}},
			}},
			Legend:  legend,
			Tooltip: tooltip,
		}).
		Custom(xychart.FieldConfig{Show: &c.show, AxisLabel: &c.y.label, ScaleDistribution: &c.y.scale}).
		OverrideByName(x, []dashboard.DynamicConfigValue{
			{Id: "displayName", Value: c.x.label},
			{Id: "custom.axisLabel", Value: c.x.label},
			{Id: "custom.scaleDistribution", Value: c.x.scale},
		}).
		OverrideByName(waiting, []dashboard.DynamicConfigValue{{Id: "custom.show", Value: xychart.XYShowModeLines}})
	if c.reference != "" {
		p.OverrideByName(c.reference, []dashboard.DynamicConfigValue{
			{Id: "custom.show", Value: xychart.XYShowModeLines},
			{Id: "custom.lineStyle", Value: common.LineStyle{Fill: new(common.LineStyleFillDash), Dash: []float64{10, 10}}},
			{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: new("text")}},
		})
	}
	return p
}

// waiting names the line of a plot that has no data. It has one point, so only its legend is drawn.
const waiting = "nothing to show yet"

// orWaiting is the plot's data, or else the waiting line. Given no line, an XY chart shows "Err".
func (c plot) orWaiting() pivot {
	point := series{"1", "vector(1)"}.labelled(c.data.row)
	line := series{waiting, point}.labelled(c.data.column)
	if c.against != "" {
		line += " or " + series{c.against, point}.labelled(c.data.column)
	}
	return pivot{"(" + c.data.expr + ")\nor on () (" + line + ")", c.data.row, c.data.column}
}

// level has the single value of expr wherever like has a value.
func level(name, expr, like string) series {
	return series{name, "0 * " + like + " + scalar(" + expr + ")"}
}
