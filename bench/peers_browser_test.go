package bench

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/vise-ide/vise/internal/visetest"
)

const greeter = `<!doctype html><title>Greeter</title><h1>Greeter</h1><label>Name <input id="who"></label>
<button onclick="out.textContent = 'Hello, ' + who.value">Greet</button><p id="out"></p>`

// A browsing is a server's way through one page. Each server has a Chromium of its own.
type browsing func(c *visetest.Client, url string) []string

// browserSides include Playwright twice, since an agent that knows the page can also give it the whole job as a script.
func browserSides(b *testing.B, page string, byVise, byPlaywright, byDevtools browsing, script, shown string) []side {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) }))
	b.Cleanup(site.Close)
	w := visetest.New(b)
	c, first, second := connect(b, w, vise), connect(b, w, playwright), connect(b, w, devtools)
	return []side{
		{name: vise, roots: ownProcesses(w, c), do: func() []string { return byVise(c, site.URL) }},
		{name: playwright, roots: processes(first), do: func() []string { return byPlaywright(first, site.URL) }},
		{name: playwright + ", by one script", roots: processes(first), do: func() []string {
			return []string{first.OK("browser_run_code_unsafe", args{"code": fmt.Sprintf("async page => { await page.goto(%q); %s }", site.URL, script)}, shown)}
		}},
		{name: devtools, roots: processes(second), do: func() []string { return byDevtools(second, site.URL) }},
	}
}

// formSides open a page, fill a field, click, and read the result.
func formSides(b *testing.B) []side {
	return browserSides(b, greeter, func(c *visetest.Client, url string) []string {
		return []string{
			c.OK("ui_open", args{"url": url, "browser": "chromium"}, `textbox "Name"`),
			c.OK("ui_act", args{"steps": []args{{"action": "set", "element": "Name", "value": "Ada"}, {"action": "click", "element": "Greet"}}}, `Hello, Ada`),
		}
	}, func(c *visetest.Client, url string) []string {
		return []string{ // with selectors, it need not look first
			c.OK("browser_navigate", args{"url": url}),
			c.OK("browser_type", args{"target": "#who", "text": "Ada"}),
			c.OK("browser_click", args{"target": "button"}),
			c.OK("browser_snapshot", args{}, `Hello, Ada`),
		}
	}, func(c *visetest.Client, url string) []string {
		opened, seen := c.OK("navigate_page", args{"url": url}), c.OK("take_snapshot", args{}, `textbox`, `button`)
		ref := func(role string) string { return regexp.MustCompile(`uid=(\S+) ` + role).FindStringSubmatch(seen)[1] }
		return []string{
			opened, seen,
			c.OK("fill", args{"uid": ref("textbox"), "value": "Ada"}),
			c.OK("click", args{"uid": ref("button"), "includeSnapshot": true}, `Hello, Ada`),
		}
	}, `await page.fill("#who", "Ada"); await page.click("button"); return page.innerText("#out")`, `Hello, Ada`)
}

// tableSides open a table of 2,000 rows, and come to see one near its end.
func tableSides(b *testing.B) []side {
	var rows strings.Builder
	for i := 1; i <= 2000; i++ {
		fmt.Fprintf(&rows, "<tr><td>%d<td>Customer %[1]d<td>%d.00", i, i%97)
	}
	page := "<!doctype html><title>Orders</title><table><tr><th>Order<th>Customer<th>Total" + rows.String() + "</table>"
	return browserSides(b, page, func(c *visetest.Client, url string) []string {
		return []string{c.OK("ui_open", args{"url": url, "browser": "chromium"}, `row "1 \| Customer 1`), c.OK("ui_snapshot", args{"find": `"Customer 1999"`}, `row "1999 `)}
	}, func(c *visetest.Client, url string) []string {
		return []string{c.OK("browser_navigate", args{"url": url}), c.OK("browser_find", args{"text": "Customer 1999"}, `Customer 1999`)}
	}, func(c *visetest.Client, url string) []string {
		const find = `() => [...document.querySelectorAll("tr")].find(row => row.textContent.includes("Customer 1999")).innerText` // it has no tool that searches
		return []string{c.OK("navigate_page", args{"url": url}), c.OK("evaluate_script", args{"function": find}, `1999.*Customer 1999`)}
	}, `return page.innerText('tr:has-text("Customer 1999")')`, `1999.*Customer 1999`)
}
