// Footer prints the 512 bytes that, put at the end of a shared library, make it a DuckDB extension.
package main

import (
	"log"
	"os"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: footer GOOS GOARCH")
	}
	platform := strings.Replace(os.Args[1], "darwin", "osx", 1) + "_" + os.Args[2]
	// Eight fields of 32 bytes are followed by a signature, which stays empty.
	footer := make([]byte, 512)
	for i, field := range []string{"", "", "", "C_STRUCT", "v" + artifacts.ProgramVersion, "v1.5.6", platform, "4"} {
		copy(footer[32*i:], field)
	}
	if _, err := os.Stdout.Write(footer); err != nil {
		log.Fatal(err)
	}
}
