package bindings

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/vise-ide/vise/internal/limits"
)

const wpfMissing = `System.Windows.Data Error: 40 : BindingExpression path error: 'Totl' property not found on 'object' ''Cart' (HashCode=%[1]d)'. ` +
	`BindingExpression:Path=Totl; DataItem='Cart' (HashCode=%[1]d); target element is 'TextBlock' (Name='sum'); target property is 'Text' (type 'String')`

var samples = []struct {
	line string
	want Group
}{
	{fmt.Sprintf(wpfMissing, 7), Group{"WPF", "Totl", "TextBlock.Text", "sum", "Cart", "'Totl' property not found on 'Cart'", 1}},
	{
		`System.Windows.Data Error: 4 : Cannot find source for binding with reference 'ElementName=grid'. BindingExpression:Path=Width; DataItem=null; target element is 'Border' (Name=''); target property is 'Width' (type 'Double')`,
		Group{"WPF", "Width", "Border.Width", "", "", "Cannot find source for binding with reference 'ElementName=grid'", 1},
	},
	{
		`10:02:11 System.Windows.Data Error: 7 : ConvertBack cannot convert value 'x' (type 'String'). BindingExpression:Path=Count; DataItem='Row' (HashCode=3); target element is 'TextBox' (Name=''); target property is 'Text' (type 'String') FormatException:'System.FormatException: Not a number.`,
		Group{"WPF", "Count", "TextBox.Text", "", "Row", "ConvertBack cannot convert value 'x' (type 'String'): FormatException: Not a number.", 1},
	},
	{
		`System.Windows.Data Error: 2 : Cannot find governing FrameworkElement or FrameworkContentElement for target element. BindingExpression:(no path); DataItem=null; target element is 'SolidColorBrush' (HashCode=9); target property is 'Color' (type 'Color')`,
		Group{"WPF", "", "SolidColorBrush.Color", "", "", "Cannot find governing FrameworkElement or FrameworkContentElement for target element", 1},
	},
	{
		`System.Windows.Data Error: 5 : Value produced by BindingExpression is not valid for target property.; Value='a' MultiBindingExpression:target element is 'Grid' (Name=''); target property is 'Width' (type 'Double')`,
		Group{"WPF", "", "Grid.Width", "", "", "Value produced by BindingExpression is not valid for target property.; Value='a'", 1},
	},
	{
		`Error: BindingExpression path error: 'Totl' property not found on 'Shop.Cart'. BindingExpression: Path='Order.Totl' DataItem='Shop.Page, Shop, Version=1.0.0.0'; target element is 'Microsoft.UI.Xaml.Controls.TextBlock' (Name='null'); target property is 'Text' (type 'String')`,
		Group{"WinUI", "Order.Totl", "TextBlock.Text", "", "Page", "'Totl' property not found on 'Shop.Cart'", 1},
	},
	{
		`Error: Converter failed to convert value of type 'String' to type 'Brush'; BindingExpression: Path='Hue' DataItem='Shop.Cart'; target element is 'Microsoft.UI.Xaml.Controls.Grid' (Name='root'); target property is 'Background' (type 'Brush'). `,
		Group{"WinUI", "Hue", "Grid.Background", "root", "Cart", "Converter failed to convert value of type 'String' to type 'Brush'", 1},
	},
	{
		`[Binding]An error occurred binding 'Text' to 'Order.Totl' at 'Totl': 'Could not find a matching property accessor for 'Totl' on 'Shop.Order'.' (TextBlock #4410)`,
		Group{"Avalonia", "Order.Totl", "TextBlock.Text", "", "Order", "Could not find a matching property accessor for 'Totl' on 'Shop.Order'", 1},
	},
	{
		`[Binding]An error occurred binding 'Width' to 'Size': 'Could not convert 'é' (System.String) to 'System.Double'.'(Border #side)`,
		Group{"Avalonia", "Size", "Border.Width", "side", "", "Could not convert 'é' (System.String) to 'System.Double'", 1},
	},
	{
		`[Binding] Error in binding to 'Avalonia.Controls.Button'.'Command': 'Null value in expression 'Cart.Pay' at 'Cart'.' (Button #12)`,
		Group{"Avalonia", "Cart.Pay", "Button.Command", "", "", "Null value in expression 'Cart.Pay' at 'Cart'", 1},
	},
}

func groupsOf(output string) []Group {
	var log Log
	fmt.Fprint(&log, output)
	log.Flush()
	groups, _ := log.Groups()
	return groups
}

func TestEachFormat(t *testing.T) {
	for _, sample := range samples {
		if got := groupsOf(sample.line); !slices.Equal(got, []Group{sample.want}) {
			t.Errorf("got  %+v\nwant %+v", got, sample.want)
		}
	}
	for _, line := range []string{
		"Binding to port 80", "Error: Binding failed", "[Binding] Activated",
		"System.Windows.Data Warning: 56 : Created BindingExpression (hash=1) for Binding (hash=2)",
		"System.Windows.Data Warning: 104 : BindingExpression (hash=1): At level 0",
		"System.Windows.Data Information: 10 : Cannot retrieve value using the binding",
	} {
		if got := groupsOf(line); got != nil {
			t.Errorf("%q gave %+v", line, got)
		}
	}
}

func TestRowsOfAListAreOneGroup(t *testing.T) {
	var output strings.Builder
	for row := range 50 {
		fmt.Fprintf(&output, wpfMissing+"\r\nother output\r\n", row)
		fmt.Fprintf(&output, "[Binding]An error occurred binding 'Width' to 'Size': 'Could not convert 'v%d' (System.String) to 'System.Double'.' (Border #%[1]d)\n", row)
	}
	if got := groupsOf(output.String()); len(got) != 2 || got[0].Count != 50 || got[1].Count != 50 {
		t.Errorf("got %+v", got)
	}
}

func TestWhereWritesAreCutDoesNotMatter(t *testing.T) {
	var output string
	for _, sample := range samples {
		output += sample.line + "\r\nnoise\n"
	}
	want := groupsOf(output)
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		var log Log
		for rest := output; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "size")
			fmt.Fprint(&log, rest[:n])
			rest = rest[n:]
		}
		if got, _ := log.Groups(); !slices.Equal(got, want) {
			t.Fatalf("got %+v", got)
		}
	})
}

func TestWhatIsKeptIsBounded(t *testing.T) {
	var log Log
	for i := range limits.BindingGroups + 3 {
		fmt.Fprintf(&log, "[Binding]An error occurred binding 'Text' to 'P%d': 'No.' (Label #1)\n", i)
	}
	fmt.Fprint(&log, strings.Repeat("x", 3*limits.BindingLine))
	if groups, dropped := log.Groups(); len(groups) != limits.BindingGroups || dropped != 3 || len(log.pending) != limits.BindingLine {
		t.Errorf("%d groups, %d dropped, %d bytes held", len(groups), dropped, len(log.pending))
	}
}

func TestFindsTheAttribute(t *testing.T) {
	const xaml = `<Window><TextBox Text="{Binding Totl}"/><TextBlock Text="{Binding Totlx}"/>
<TextBlock x:Name="sum"
  Text="{Binding Mode=OneWay, Path=Totl}"/></Window>`
	want := []int{strings.LastIndex(xaml, "Text=")}
	if got := samples[0].want.In(xaml); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
