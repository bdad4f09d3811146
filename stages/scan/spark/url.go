package spark

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
)

var (
	addressPattern = regexp.MustCompile(`^sc://([\w.-]+|\[[0-9A-Fa-f:.]+\])(:\d+)?/?$`)
	// settingPattern is what gRPC allows in a header's name.
	settingPattern = regexp.MustCompile(`^[a-z0-9_.-]+$`)
)

// A connection is what a Spark Connect URL says: sc://host:port/;name=value;name=value.
type connection struct {
	// server is the URL without its settings.
	server string
	token  string
	user   string
	useTLS bool
	// headers holds the settings that mean nothing to the client, which go to the server with each call.
	headers map[string]string
}

// parseURL reads the settings itself, because the client silently drops any whose value holds an equals sign, as
// tokens in base64 do. Its errors repeat nothing of the URL.
func parseURL(raw string) (connection, error) {
	malformed := fault.Input("the Spark URL must look like sc://host:15002, with any settings after it as /;token=...")
	server, settings, _ := strings.Cut(raw, "/;")
	if !addressPattern.MatchString(server) {
		return connection{}, malformed
	}
	c := connection{server: strings.TrimSuffix(server, "/"), headers: map[string]string{}}
	for _, setting := range strings.FieldsFunc(settings, func(r rune) bool { return r == ';' }) {
		name, escaped, hasValue := strings.Cut(setting, "=")
		name = strings.ToLower(name)
		value, err := url.PathUnescape(escaped)
		if !hasValue || !settingPattern.MatchString(name) || err != nil {
			return connection{}, malformed
		}
		if err := c.set(name, value); err != nil {
			return connection{}, err
		}
	}
	return c, nil
}

func (c *connection) set(name, value string) error {
	switch name {
	case "token":
		if value == "" {
			return fault.Input("the Spark URL's token is empty; give one, or leave the setting out")
		}
		c.token, c.useTLS = value, true
	case "use_ssl":
		asked := strings.EqualFold(value, "true")
		if !asked && !strings.EqualFold(value, "false") {
			return fault.Input("the Spark URL's use_ssl must be true or false")
		}
		c.useTLS = c.useTLS || asked
	case "user_id":
		c.user = value
	case "session_id", "user_agent": // a job has a session of its own, which it ends
	default:
		c.headers[name] = value
	}
	return nil
}

// hide removes the URL's secrets from what a server said. Values too short to be secrets are also ordinary words.
func (c *connection) hide(message string) string {
	const shortestSecret = 8
	if c.token != "" {
		message = strings.ReplaceAll(message, c.token, "[token]")
	}
	for name, value := range c.headers {
		if len(value) >= shortestSecret {
			message = strings.ReplaceAll(message, value, "["+name+"]")
		}
	}
	return fault.HideSecrets(message)
}
