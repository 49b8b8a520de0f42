// Package examples holds one short program in each folder, and the test that runs
// them. Start with image and window; docs/getting-started.md describes the rest.
package examples
