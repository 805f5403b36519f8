namespace Tiny;

[AttributeUsage(AttributeTargets.Method)]
public class FactAttribute : Attribute
{
    public string? Skip { get; set; }
}

[AttributeUsage(AttributeTargets.Method)]
public class TheoryAttribute : FactAttribute;

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public class InlineDataAttribute(params object[] values) : Attribute
{
    public object[] Values => values;
}

[AttributeUsage(AttributeTargets.Method)]
public class TestCategoryAttribute(string name) : Attribute
{
    public string Name => name;
}

public class AssertException(string message) : Exception(message);

public static class Assert
{
    [System.Diagnostics.StackTraceHidden]
    public static void Equal<T>(T expected, T actual)
    {
        if (!Equals(expected, actual))
            throw new AssertException($"Values differ\nExpected: {expected}\nActual:   {actual}");
    }
}
