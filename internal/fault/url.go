package fault

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// urlInText also finds a URL that was cleaned as a path, and so has one slash after its scheme.
	urlInText = regexp.MustCompile(`\b([A-Za-z][\w+.-]+)(:/+)(\S+)`)
	// urlSettings starts a URL's query, or the settings of a JDBC or Spark URL. A glob's ? has no name= after it.
	urlSettings = regexp.MustCompile(`[?;#][A-Za-z][\w.-]*=`)
	// urlLogin is a user's name, or a name and a password, which people paste with its slashes unescaped.
	urlLogin    = regexp.MustCompile(`(?s)^([^/]*:.*|[^/]*)@`)
	hostAndPort = regexp.MustCompile(`^[^/@]*:\d+/`)
	// containerSchemes are Hadoop's for Azure, where container@account is the address.
	containerSchemes = []string{"abfs", "abfss", "wasb", "wasbs"}
)

// CheckURL refuses a path that is a URL with a login or settings, either of which may be a secret. Paths are shown
// in messages and stored in manifests, so this comes before any other use. The error repeats nothing of the URL.
func CheckURL(what, path string) error {
	scheme, rest, isURL := strings.Cut(path, "://")
	if !isURL {
		return nil
	}
	hasLogin := loginOf(scheme, rest) != "" && !hostAndPort.MatchString(rest)
	if hasLogin || urlSettings.MatchString(rest) {
		return Input("the URL of %s holds a login or settings, which are neither read nor shown; "+
			"give credentials in the environment or the cluster's settings, or name a local copy", what)
	}
	return nil
}

// HideSecrets replaces the login and the settings of each URL in a message with dots.
func HideSecrets(text string) string {
	return urlInText.ReplaceAllStringFunc(text, func(url string) string {
		parts := urlInText.FindStringSubmatch(url)
		scheme, rest := parts[1], strings.TrimRight(parts[3], `"'),.:;`)
		punctuation := parts[3][len(rest):]
		if login := loginOf(scheme, rest); login != "" {
			hidden := "...@" + rest[len(login):]
			if urlSettings.MatchString(login) { // the @ may be in a setting's value
				hidden = "..."
			}
			rest = hidden
		}
		if at := urlSettings.FindStringIndex(rest); at != nil {
			rest = rest[:at[0]+1] + "..."
		}
		return scheme + parts[2] + rest + punctuation
	})
}

// loginOf returns the login that starts what follows a URL's scheme, with its @, or "".
func loginOf(scheme, rest string) string {
	login := urlLogin.FindString(rest)
	if slices.Contains(containerSchemes, strings.ToLower(scheme)) && !strings.Contains(login, ":") {
		return ""
	}
	return login
}
