// Command example is a web app that counts its visitors in memory. Its page can be edited while it runs.
package main

import (
	"context"
	"flag"
	"fmt"
	"html/template"
	"log"
	"net"
	"net/http"
	"sync/atomic"

	"github.com/vise-ide/vise/apphost"
)

type setting struct {
	To int64 `json:"to"`
}

func main() {
	address := flag.String("listen", "127.0.0.1:0", "where to serve the page")
	flag.Parse()
	var visits atomic.Int64
	var page atomic.Pointer[template.Template]

	host := apphost.New("counter")
	host.State("visits", func() any { return visits.Load() })
	apphost.Command(host, "set_visits", "Set the counter.", func(_ context.Context, a setting) (int64, error) {
		return visits.Swap(a.To), nil
	})
	err := host.Document("page", "page.gohtml", func(text string) error {
		parsed, err := template.New("page").Parse(text)
		if err == nil {
			page.Store(parsed)
		}
		return err
	})
	if err == nil {
		_, err = host.Start()
	}
	if err != nil {
		log.Fatal(err)
	}

	http.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		if err := page.Load().Execute(w, visits.Add(1)); err != nil {
			log.Print(err)
		}
		host.Changed("visits")
	})
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("Serving http://%s/\n", listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}
