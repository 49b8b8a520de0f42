package hlms

import (
	"regexp"
	"strings"
)

var (
	// notCode matches comments, and lines for the preprocessor.
	notCode   = regexp.MustCompile(`(?m)//.*|/\*(?s:.*?)\*/|^[ \t]*#(?:.*\\\r?\n)*.*`)
	goesOn    = regexp.MustCompile(`[;{}]$|^(?:}\s*)?(?:if|else|for|while|do)\b[^;=]*$`)
	aStructIn = regexp.MustCompile(`\bstruct\b[^{}]*{[^{}]*}$`)
)

// blame returns the line at fault for a compiler's message about another, and a hint.
// A piece that stops short, or runs on, is only noticed in whatever follows it.
func blame(text string, line int, message string, fileOf func(line int) string) (int, string) {
	if message == "" {
		return line, ""
	}
	code := notCode.ReplaceAllStringFunc(text, func(s string) string { return strings.Repeat("\n", strings.Count(s, "\n")) })
	lines := strings.Split(code, "\n")
	if at, hint := strayBrace(lines, fileOf); at > 0 && (at <= line || line < 1) {
		return at, hint
	}
	if line < 2 || line > len(lines) || !strings.Contains(message, "syntax error") {
		return line, ""
	}
	before := strings.TrimSpace(strings.Join(lines[:line-1], "\n"))
	last := line - 1
	for last > 1 && strings.TrimSpace(lines[last-1]) == "" {
		last--
	}
	unfinished := !goesOn.MatchString(strings.TrimSpace(lines[last-1])) || aStructIn.MatchString(before)
	if before != "" && unfinished && fileOf(last) != fileOf(line) {
		return last, "is a semicolon or a parenthesis missing at the end of this line?"
	}
	return line, ""
}

// strayBrace finds a brace whose partner is missing, as the first that is paired with
// one from another file. It returns 0 if they balance.
func strayBrace(lines []string, fileOf func(line int) string) (line int, hint string) {
	const unclosed, unopened = "is a block that starts here left open?", "is there a } too many by this line?"
	surplus := 0
	for _, text := range lines {
		surplus += strings.Count(text, "{") - strings.Count(text, "}")
	}
	if surplus == 0 {
		return 0, ""
	}
	var open []int
	for i, text := range lines {
		for _, c := range text {
			switch top := len(open) - 1; {
			case c == '{':
				open = append(open, i+1)
			case c != '}':
			case top >= 0 && fileOf(open[top]) == fileOf(i+1):
				open = open[:top]
			case top >= 0 && surplus > 0:
				return open[top], unclosed
			default:
				return i + 1, unopened
			}
		}
	}
	return open[len(open)-1], unclosed
}
