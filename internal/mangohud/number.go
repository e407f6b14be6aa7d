package mangohud

import (
	"math"
	"strconv"
	"strings"
)

// spaces are what some languages put between thousands.
const spaces = " \u00a0\u202f'’"

// notation says which mark starts a number's decimals. The other one may group its thousands.
type notation struct{ decimal, group string }

var (
	decimalPoint = notation{".", ","}
	decimalComma = notation{",", "."}
)

// findNotation counts the cells that make sense in one notation only, as "0,42" and "1.234.567" do.
func findNotation(rows [][]string, separator byte) notation {
	commas := 0
	for _, row := range rows {
		for _, cell := range row {
			_, withPoint := decimalPoint.parse(cell)
			_, withComma := decimalComma.parse(cell)
			if withComma && !withPoint {
				commas++
			} else if withPoint && !withComma {
				commas--
			}
		}
	}
	// Without such a cell every number has three decimals or none,
	// and a wrong choice fails the check of fps against frametime.
	if commas > 0 || commas == 0 && separator == ';' {
		return decimalComma
	}
	return decimalPoint
}

func (n notation) parse(cell string) (float64, bool) {
	if value, ok := n.parsePlain(cell); ok {
		return value, true
	}
	whole, decimals, _ := strings.Cut(trim(cell), n.decimal)
	digits, ok := n.ungroup(whole)
	if decimals != "" {
		digits += "." + decimals
	}
	value, err := strconv.ParseFloat(digits, 64)
	if !ok || err != nil || math.IsNaN(value) || math.Abs(value) > 1e18 {
		return 0, false
	}
	return value, true
}

// parsePlain is the quick way for nearly every cell. Up to 15 digits, it gives exactly what strconv would.
func (n notation) parsePlain(cell string) (float64, bool) {
	digits, decimals := 0, 0
	for i := range len(cell) {
		switch c := cell[i]; {
		case isDigit(c):
			digits = digits*10 + int(c-'0')
		case c == n.decimal[0] && decimals == 0 && i < len(cell)-1:
			decimals = len(cell) - 1 - i
		default:
			return 0, false
		}
	}
	return float64(digits) / math.Pow10(decimals), cell != "" && len(cell) <= 15
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// ungroup takes the separators out of a number's whole part, if they stand between thousands.
func (n notation) ungroup(whole string) (string, bool) {
	if !strings.ContainsAny(whole, n.group+spaces) {
		return whole, true
	}
	groups := strings.FieldsFunc(whole, func(c rune) bool { return strings.ContainsRune(n.group+spaces, c) })
	if len(groups) < 2 || len(groups[0]) > 3 || groups[0][0] == '0' {
		return "", false
	}
	for _, group := range groups[1:] {
		if len(group) != 3 {
			return "", false
		}
	}
	return strings.Join(groups, ""), true
}
