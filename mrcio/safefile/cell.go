package safefile

import "strings"

// AsText keeps a spreadsheet from taking a cell for a formula.
func AsText(cell string) string {
	if cell != "" && strings.ContainsAny(cell[:1], "=+-@\t\r") {
		return "'" + cell
	}
	return cell
}
