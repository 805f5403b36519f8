package daemon

import (
	"testing"
	"time"

	"github.com/vise-ide/vise/internal/dispatch"
)

func TestTimeOnTheWayComesOffTheWait(t *testing.T) {
	for _, c := range []struct {
		args  string
		spent time.Duration
		want  string
	}{
		{``, 30 * time.Second, `{"wait":10}`},
		{`null`, 30 * time.Second, `{"wait":10}`},
		{`{"wait":null}`, 30 * time.Second, `{"wait":10}`},
		{`{"id":12345678901234567890,"wait":"9"}`, 2400 * time.Millisecond, `{"id":12345678901234567890,"wait":6.5}`},
		{`{"wait":9}`, time.Minute, `{"wait":1}`},
		{`{"wait":9}`, time.Millisecond, `{"wait":9}`},
		{`{"wait":0}`, time.Minute, `{"wait":0}`},
		{`{"wait":-1}`, time.Minute, `{"wait":-1}`},
		{`{"wait":"soon"}`, time.Minute, `{"wait":"soon"}`},
		{`[1]`, time.Minute, `[1]`},
	} {
		req := dispatch.Request{Args: []byte(c.args)}
		wait, _ := req.Bounds()
		sent, left := deduct(req, wait, c.spent)
		if read, _ := sent.Bounds(); string(sent.Args) != c.want || read != left {
			t.Errorf("%s after %v: have %s and %v, want %s", c.args, c.spent, sent.Args, left, c.want)
		}
	}
}
