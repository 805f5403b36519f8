package cpp

import (
	"fmt"
	"testing"
)

// These tools do not run here, so the lines follow their makers' documentation.
func TestMessagesOfOtherCompilersAndLinkers(t *testing.T) {
	for output, want := range map[string]string{
		"C:\\my src\\a.cpp(12,5): error C2065: 'x': undeclared identifier [C:\\b\\a.vcxproj]\r\n": `C:\my src\a.cpp:12:5 error C2065: 'x': undeclared identifier`,
		"a.cpp(3): warning C4101: 'y': unreferenced local variable\n":                             `a.cpp:3:0 warning C4101: 'y': unreferenced local variable`,
		"a.cpp(1): fatal error C1083: Cannot open include file: 'b.h'\n":                          `a.cpp:1:0 error C1083: Cannot open include file: 'b.h'`,
		"src/a.c:4:9: error: use of undeclared identifier 'x'\n    4 |  x;\n1 error generated.\n": `src/a.c:4:9 error use of undeclared identifier 'x'`,
		"ld.lld: error: undefined symbol: fee\n>>> referenced by a.c:7\n":                         `a.c:7:0 error undefined symbol: fee`,
		"a.obj : error LNK2019: unresolved external symbol fee referenced in function main\r\n":   `:0:0 error a.obj : error LNK2019: unresolved external symbol fee referenced in function main`,
	} {
		found := findings(output)
		if len(found) != 1 {
			t.Errorf("%q gave %+v", output, found)
		} else if f := found[0]; fmt.Sprintf("%s:%d:%d %s %s", f.path, f.line, f.col, f.severity, f.message) != want {
			t.Errorf("%q gave %+v", output, f)
		}
	}
}
