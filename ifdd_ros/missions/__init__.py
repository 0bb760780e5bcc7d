"""What a mission is without chance: states, legal commands, guard, reward, rule."""
