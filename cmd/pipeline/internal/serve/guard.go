package serve

import (
	"crypto/subtle"
	"net"
	"net/http"
	"strings"
)

// tokenOnly keeps out whoever lacks the token, such as the machine's other users. It comes in the address or as a
// bearer token, and never in a cookie, which a browser would also send to every other port of the host.
func tokenOnly(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Referrer-Policy", "no-referrer")
		offered := r.URL.Query().Get("token")
		scheme, credentials, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if strings.EqualFold(scheme, "Bearer") && offered == "" {
			offered = credentials
		}
		if subtle.ConstantTimeCompare([]byte(offered), []byte(token)) == 1 {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, kindUnauthorized,
			"the token is missing or wrong; open the address that pipeline serve printed, or send its token as a bearer's")
	})
}

// localOnly keeps a web page from reading the model by pointing its own host name at the loopback address.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := r.Host
		if name, _, err := net.SplitHostPort(host); err == nil {
			host = name
		}
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(strings.Trim(host, "[]")).IsLoopback() {
			refuse(w, http.StatusForbidden, kindForbidden, "this server answers only to localhost")
			return
		}
		next.ServeHTTP(w, r)
	})
}
