package project

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"deckhand/internal/host/runs/verdict"
	"deckhand/internal/metrics"
)

// MeasureOptions is the "measure" object.
type MeasureOptions struct {
	TargetFPS float64 // sets the frame budget; 0 leaves that to the cap and the refresh rate
	Rules     verdict.Rules
}

func (o *MeasureOptions) read(v value) {
	v.read(fields{
		"target_fps": func(v value) {
			o.TargetFPS = *readAmount(v)
			if o.TargetFPS < 1 || o.TargetFPS > 1000 {
				v.mustBe("a number from 1 to 1000")
			}
		},
		"margins": func(v value) {
			o.Rules.Margins = map[string]verdict.Override{}
			eachKnown(v, verdict.MarginIDs(), func(id string, v value) { o.Rules.Margins[id] = readMargin(v) })
		},
		"budgets": func(v value) {
			eachKnown(v, verdict.BudgetIDs(), func(id string, v value) {
				o.Rules.Budgets = append(o.Rules.Budgets, readBudget(id, v))
			})
		},
	})
}

// eachKnown refuses any unknown key, since a budget that is ignored is a check that cannot fail.
func eachKnown(v value, ids []string, read func(id string, v value)) {
	for _, child := range v.members() {
		if id := strings.ToLower(strings.TrimSpace(child.name)); slices.Contains(ids, id) {
			read(id, child.value)
		} else {
			child.fail(choose(id, ids), "%s cannot have %q", v.key, child.name)
		}
	}
}

func readMargin(v value) (margin verdict.Override) {
	severity := func(v value) {
		word := v.oneOf(string(metrics.Fails), string(metrics.Warns), string(metrics.Ignore))
		margin.Severity = metrics.Severity(word)
	}
	if v.kind() == '"' {
		severity(v)
		return margin
	}
	eachKnown(v, []string{"pct", "abs", "severity"}, func(key string, v value) {
		switch key {
		case "pct":
			margin.Pct = readAmount(v)
		case "abs":
			margin.Abs = readAmount(v)
		default:
			severity(v)
		}
	})
	return margin
}

func readBudget(id string, v value) verdict.Budget {
	if v.kind() != '{' {
		return verdict.AtLeastOrMost(id, *readAmount(v))
	}
	budget := verdict.Budget{ID: id}
	eachKnown(v, []string{"min", "max"}, func(key string, v value) {
		if key == "min" {
			budget.Min = readAmount(v)
		} else {
			budget.Max = readAmount(v)
		}
	})
	crossed := budget.Min != nil && budget.Max != nil && *budget.Min > *budget.Max
	if crossed || budget.Min == nil && budget.Max == nil {
		v.fail(`Write it as {"min": 60} or {"max": 12}.`, "the budget for %s needs a bound that can be met", v.key)
	}
	return budget
}

func readAmount(v value) *float64 {
	amount, err := strconv.ParseFloat(v.bare(), 64)
	if err != nil || amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0) {
		v.mustBe("a number of 0 or more, with a decimal point and no unit")
	}
	return &amount
}
