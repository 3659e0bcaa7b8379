// Package web draws a run in a browser: the typed view of it, and the script
// and stylesheet that the HTML report and the console share. It reads and
// writes no events.
package web
