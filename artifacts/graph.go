package artifacts

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"github.com/tablebayes/tablebayes/arrowbn"
	"github.com/tablebayes/tablebayes/internal/fault"
)

// ReadGraph returns the graph of a model, of a BIF file or of a JSON file.
func ReadGraph(path string) (*arrowbn.Graph, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("reading a graph: %w", err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return graphOfModel(path)
	}
	head := make([]byte, 512)
	n, _ := io.ReadFull(file, head) // the reader below meets the same error
	whole := io.MultiReader(bytes.NewReader(head[:n]), file)
	if bytes.HasPrefix(bytes.TrimLeft(head[:n], "\ufeff \t\r\n"), []byte("{")) {
		graph, err := arrowbn.ReadGraph(whole)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return graph, nil
	}
	net, err := arrowbn.ReadBIF(whole)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return net.Graph(), nil
}

func graphOfModel(path string) (*arrowbn.Graph, error) {
	run, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	net, err := run.Network()
	if err != nil {
		return nil, err
	}
	graph := net.Graph()
	if graph.Edges, err = run.Edges(); err != nil {
		return nil, err
	}
	return graph, nil
}
