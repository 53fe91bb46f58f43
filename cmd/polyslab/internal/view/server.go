package view

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

//go:embed page
var page embed.FS

const maxRequestBytes = 1 << 20

// Server is a page's listening socket.
type Server struct {
	listener net.Listener
	host     string // as the user wrote it
}

// Listen opens HOST:PORT. A port of 0 takes any that is free.
func Listen(address string) (*Server, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	return &Server{listener, host}, err
}

// Local reports whether only this machine can reach the page.
func (s *Server) Local() bool { return s.listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

// URLs returns the page's addresses. On all interfaces, they are those that another device can use.
func (s *Server) URLs() []string {
	var interfaces []net.Addr
	address := *s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		all, _ := net.Interfaces() // without them, loopback remains
		for _, i := range all {
			if addresses, _ := i.Addrs(); i.Flags&net.FlagRunning != 0 {
				interfaces = append(interfaces, addresses...)
			}
		}
	}
	return urls(address, interfaces)
}

func urls(address net.TCPAddr, interfaces []net.Addr) (list []string) {
	add := func(ip net.IP) {
		address.IP = ip
		list = append(list, "http://"+address.String()+"/")
	}
	if !address.IP.IsUnspecified() {
		add(address.IP)
	}
	for _, a := range interfaces {
		if network, ok := a.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			add(network.IP)
		}
	}
	if list == nil {
		add(net.IPv4(127, 0, 0, 1))
	}
	return list
}

// Serve shows a scene until ctx is done, and closes the socket.
func (s *Server) Serve(ctx context.Context, scene *Scene) error {
	server := http.Server{
		Handler: s.guard(routes(scene)), MaxHeaderBytes: maxRequestBytes / 16,
		ReadTimeout: 30 * time.Second, WriteTimeout: 2 * time.Minute,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func routes(scene *Scene) http.Handler {
	files, _ := fs.Sub(page, "page") // fails only for a malformed name
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.Handle("POST /scene", answer(scene.describe))
	mux.Handle("POST /regions", answer(scene.regions))
	mux.Handle("POST /locate", answer(scene.locate))
	mux.Handle("POST /points", answer(scene.points))
	mux.Handle("POST /loop", answer(scene.count))
	// A page repeats the name of the run that it came from, so one left open over a restart is told.
	run := rand.Text()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Run", run)
		if from := r.Header.Get("Run"); from != "" && from != run {
			http.Error(w, "polyslab view was restarted; reload the page", http.StatusConflict)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// answer serves a function of a JSON request.
func answer[Request any](compute func(Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var result any
		err := json.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxRequestBytes), &request, json.MatchCaseInsensitiveNames(true))
		if err == nil {
			result, err = compute(request)
		}
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "the request is larger than the limit of 1 MiB", http.StatusRequestEntityTooLarge)
		} else if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else if write, ok := result.(reply); ok {
			write(w) // fails only if the browser has left
		} else {
			w.Header().Set("Content-Type", "application/json")
			json.MarshalWrite(w, result, jsontext.AllowInvalidUTF8(true))
		}
	}
}

// guard keeps other sites away from the data: by the Host header from those
// that point their own name at this address, and by the origin from the rest.
func (s *Server) guard(next http.Handler) http.Handler {
	next = http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !knownHost((&url.URL{Host: r.Host}).Hostname(), s.host, s.Local()) {
			http.Error(w, "unknown host name; open the page by its IP address or as localhost", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func knownHost(host, listening string, local bool) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || !local
	}
	names := []string{"localhost", listening}
	if machine, err := os.Hostname(); err == nil && !local {
		names = append(names, machine, machine+".local")
	}
	for _, name := range names {
		if name != "" && strings.EqualFold(host, name) {
			return true
		}
	}
	return false
}
