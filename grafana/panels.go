package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/table"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
	"github.com/grafana/grafana-foundation-sdk/go/units"
)

// grafanaVersion is that of the image in the Dockerfile. Grafana takes an
// XY chart without a version for an old one, and breaks it by migrating it.
const grafanaVersion = "12.4.15"

var (
	legend  = common.VizLegendOptions{ShowLegend: true, DisplayMode: common.LegendDisplayModeList, Placement: common.LegendPlacementBottom, Calcs: []string{}}
	tooltip = common.VizTooltipOptions{Mode: common.TooltipDisplayModeSingle, Sort: common.SortOrderNone}
)

// A series is a PromQL expression and the name of what it returns.
type series struct{ name, expr string }

// selected is a gauge of the selected study. Every worker reports the same
// study, so their copies are merged.
func selected(metric string) string { return fmt.Sprintf(`max(%s{study="$study"})`, metric) }

// selectedBy is like selected, and keeps the given labels.
func selectedBy(labels, metric string) string {
	return fmt.Sprintf(`max by (%s) (%s{study="$study"})`, labels, metric)
}

func newPanel(kind, title, description string) *dashboard.PanelBuilder {
	return dashboard.NewPanelBuilder().
		Type(kind).PluginVersion(grafanaVersion).
		Title(title).Description(description).
		Datasource(datasource).
		ColorScheme(dashboard.NewFieldColorBuilder().Mode(dashboard.FieldColorModeIdPaletteClassic)).
		Unit(units.Number).
		Span(12).Height(10)
}

func query(index int, s series) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().
		RefId(string(rune('A' + index))).Datasource(datasource).Expr(s.expr).LegendFormat(s.name)
}

// figure shows one present value as a large number.
func figure(title, description, expr string) *dashboard.PanelBuilder {
	return statPanel(title, description, series{title, expr}, common.BigValueTextModeValue).NoValue("none")
}

// breakdown shows a number for each value of a label.
func breakdown(title, description string, s series) *dashboard.PanelBuilder {
	return statPanel(title, description, s, common.BigValueTextModeValueAndName)
}

// word shows the name of a series in place of its value.
func word(title, description string, s series) *dashboard.PanelBuilder {
	return statPanel(title, description, s, common.BigValueTextModeName)
}

func statPanel(title, description string, s series, mode common.BigValueTextMode) *dashboard.PanelBuilder {
	options := stat.NewOptions()
	options.TextMode = mode
	options.GraphMode = common.BigValueGraphModeNone
	options.ColorMode = common.BigValueColorModeNone
	options.Orientation = common.VizOrientationAuto
	options.ReduceOptions.Calcs = []string{"lastNotNull"}
	return newPanel("stat", title, description).Options(options).WithTarget(query(0, s).Instant()).Span(4).Height(4)
}

// history plots values against time.
func history(title, description string, lines ...series) *dashboard.PanelBuilder {
	p := newPanel("timeseries", title, description).
		Options(timeseries.Options{Legend: legend, Tooltip: tooltip}).
		Custom(timeseries.FieldConfig{LineWidth: new(2.0), FillOpacity: new(8.0), AxisSoftMin: new(0.0)}).
		Height(8)
	for i, s := range lines {
		p.WithTarget(query(i, s).Range())
	}
	return p
}

// grid shows a pivot as a table.
func grid(title, description, heading string, data pivot) *dashboard.PanelBuilder {
	options := table.NewOptions()
	options.Footer = nil
	return data.into(newPanel("table", title, description)).
		WithTransformation(sortBy(data.rowField())).
		Options(options).
		OverrideByName(data.rowField(), []dashboard.DynamicConfigValue{{Id: "displayName", Value: heading}})
}
