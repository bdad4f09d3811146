// Package version names this build of the project.
package version

// Number is the project's version, which each run's manifest records.
const Number = "0.1.0"
