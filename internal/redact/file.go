package redact

// ForFile returns a function that masks one line of a file.
func ForFile(content string) func(number int, line string) string {
	return func(_ int, line string) string { return String(line) }
}
