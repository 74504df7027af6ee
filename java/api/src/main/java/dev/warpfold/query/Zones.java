package dev.warpfold.query;

import java.time.Instant;
import java.time.ZoneId;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;

/** A time zone as the native library takes it: the offsets between its transitions. */
final class Zones {
  /** After 400 years the calendar repeats, and with it any rule that goes on for ever. */
  private static final int REPEATED_YEARS = 402;

  private Zones() {}

  static List<Object> of(ZoneId zone) {
    ZoneRules rules = zone.getRules();
    int yearly = rules.getTransitionRules().size();
    List<Object> node =
        Wire.node("zone", rules.getOffset(Instant.MIN).getTotalSeconds(), yearly > 0);
    Instant last = Instant.MIN;
    for (ZoneOffsetTransition transition : rules.getTransitions()) {
      last = add(node, transition);
    }
    for (int i = 0; i < yearly * REPEATED_YEARS; i++) {
      last = add(node, rules.nextTransition(last));
    }
    return node;
  }

  private static Instant add(List<Object> node, ZoneOffsetTransition transition) {
    node.add(transition.toEpochSecond());
    node.add(transition.getOffsetAfter().getTotalSeconds());
    return transition.getInstant();
  }
}
