//go:build unix

package engine

// registeredUnreal is for Windows, which lists source builds in its registry.
func registeredUnreal(string) string { return "" }
