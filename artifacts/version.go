package artifacts

// ProgramVersion is the project's version, which each run's manifest records.
const ProgramVersion = "0.1.0"
