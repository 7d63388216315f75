package karere.interop;

import java.util.Map;

public final class Samples {
  /** A value of each property type, chosen so that a trip through a JavaScript number would show. */
  public static final Map<String, Object> PRIMITIVES = Map.ofEntries(
      Map.entry("aBoolean", true),
      Map.entry("aByte", (byte) 7),
      Map.entry("aShort", Short.MIN_VALUE),
      Map.entry("anInt", 7),
      Map.entry("aSmallLong", 7L),
      Map.entry("aLong", (1L << 53) + 1),
      Map.entry("aFloat", 0.1f),
      Map.entry("aWholeDouble", 2.0),
      Map.entry("notANumber", Double.NaN),
      Map.entry("aString", "tēnā koe"),
      Map.entry("anEmptyString", ""));

  private Samples() {}
}
