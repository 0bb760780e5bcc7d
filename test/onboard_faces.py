"""Each ROS flight stack in front of the model autopilot, as its own source behaves.

A face is a link's `Port`. It takes a topic or a service by the method named after its last word.
"""

from types import SimpleNamespace as Fields

from ifdd_sim.autopilot import ARDUCOPTER, PLAIN, PX4, Mode, State


def xyz(vector):
    return vector.x, vector.y, vector.z


class Standard:
    firmware, pose_topic, typed = PLAIN, "pose", True

    def __init__(self, craft, datum):
        self.craft, self.autopilot, self.datum = craft, craft.autopilot, datum
        self.now, self.deaf, self.sent, self.opened = 0.0, False, [], []
        self.news = []  # messages that are sent once

    def publisher(self, topic, type):
        self.opened.append(topic)

        def send(fields):
            self.sent.append((self.now, topic, type, fields))
            return None if self.deaf else getattr(self, topic.rpartition("/")[2])(fields)

        return send

    def client(self, service, type):
        send = self.publisher(service, type)
        return lambda fields, on_reply: (reply := send(fields)) and on_reply(reply)

    def knows(self, type):
        return self.typed

    def nanoseconds(self):
        return round(self.now * 1e9)

    def heard(self, word):
        return [fields for _, topic, _, fields in self.sent if topic.endswith(f"/{word}")]

    def messages(self, sample):
        """By the end of each topic's name."""
        (x, y, z), news, self.news = sample.local, self.news, []
        facing = Fields(z=0.6, w=0.8)
        pose = Fields(pose=Fields(position=Fields(x=x, y=y, z=z), orientation=facing))
        battery = Fields(percentage=sample.charge, present=True, voltage=sample.volts)
        battery.location, battery.header = "id0", Fields(frame_id="0")
        said = {self.pose_topic: pose, "battery": battery, **dict(news)}
        if self.datum:
            latitude, longitude = self.datum.to_geodetic(*sample.site[:2])
            fix = Fields(latitude=latitude, longitude=longitude, status=Fields(status=0))
            said |= dict.fromkeys(("fix", "global", "navsat", "gps"), fix)
        return said

    def setpoint(self, message):
        self.autopilot.aim(xyz(message.pose.position))

    def setpoint_velocity(self, message):
        """The least follower ignores it."""

    @property
    def on_ground(self):
        return self.autopilot.state is State.ON_GROUND


class BareMavros(Standard):
    """On a computer with no mavros_msgs."""

    typed, local = False, Standard.setpoint


class MavrosCopter(Standard):
    firmware, names = ARDUCOPTER, ("GUIDED", "LOITER", "POSHOLD", "RTL", "LAND")

    def messages(self, sample):
        state = Fields(connected=True, armed=self.autopilot.armed)
        state.mode = dict(zip(Mode, self.names, strict=True))[self.autopilot.mode]
        extended = Fields(landed_state=2 if self.craft.body.airborne else 1)
        return super().messages(sample) | {"state": state, "extended_state": extended}

    def local(self, target):
        assert target.coordinate_frame == 1 and not target.type_mask & 63
        self.autopilot.aim(xyz(target.position), xyz(target.velocity))

    def set_mode(self, request):
        mode = dict(zip(self.names, Mode, strict=True))[request.custom_mode]
        if mode is not Mode.GUIDED or self.autopilot.quiet <= self.firmware.stream_seconds:
            self.autopilot.set_mode(mode)
        return Fields(mode_sent=True)

    def arming(self, request):
        if not request.value:
            return Fields(success=self.autopilot.disarm())
        if refusal := self.autopilot.arm():
            self.news.append(("statustext/recv", Fields(severity=2, text=refusal)))
        return Fields(success=not refusal)

    def takeoff(self, request):
        return Fields(success=self.autopilot.take_off(request.altitude))


class MavrosPx4(MavrosCopter):
    firmware, names = PX4, ("OFFBOARD", "AUTO.LOITER", "POSCTL", "AUTO.RTL", "AUTO.LAND")


class Px4(Standard):
    firmware = PX4

    def __init__(self, craft, datum):
        super().__init__(craft, datum)
        self.fought = 0  # trajectories that came while somebody else flew it

    def messages(self, sample):
        (east, north, up), autopilot = sample.local, self.autopilot
        said = super().messages(sample)
        if fix := said.get("fix"):
            said["vehicle_global_position"] = Fields(lat=fix.latitude, lon=fix.longitude)
        offboard = autopilot.mode is Mode.GUIDED
        return said | {
            "vehicle_local_position": Fields(x=north, y=east, z=-up, xy_valid=True),
            "battery_status": Fields(remaining=sample.charge, connected=True, voltage_v=16.0),
            "vehicle_control_mode": Fields(
                flag_armed=autopilot.armed, flag_control_offboard_enabled=offboard
            ),
            "vehicle_land_detected": Fields(
                landed=self.on_ground
                or (autopilot.state is not State.IN_AIR and not self.craft.body.airborne)
            ),
        }

    def offboard_control_mode(self, message):
        assert message.position
        self.autopilot.quiet = 0.0

    def trajectory_setpoint(self, message):
        autopilot, (north, east, down), (vn, ve, vd) = (
            self.autopilot,
            message.position,
            message.velocity,
        )
        self.fought += autopilot.mode is not Mode.GUIDED
        autopilot.aim((east, north, -down), (ve, vn, -vd))
        # Its land detector wants 1.1 times LNDMC_Z_VEL_MAX, and then it disarms by itself.
        if autopilot.state is State.IN_AIR and not self.craft.body.airborne and vd >= 0.275:
            autopilot.state, autopilot.waited = State.LANDING, 0.0

    def vehicle_command(self, message):
        refused = False
        if message.command == 176 and (message.param1, message.param2) == (1, 6):
            self.autopilot.set_mode(Mode.GUIDED)
        elif message.command == 400:
            assert message.param2 != 21196, "that forces it"
            refused = self.autopilot.arm() if message.param1 else not self.autopilot.disarm()
        ack = Fields(command=message.command, result=1 if refused else 0)
        self.news.append(("vehicle_command_ack", ack))


class CopterDds(Standard):
    """An older build, which publishes its status only when that changes."""

    firmware, pose_topic, numbers = ARDUCOPTER, "pose/filtered", (4, 5, 16, 6, 9)

    def __init__(self, craft, datum):
        super().__init__(craft, datum)
        self.status, self.failsafes = None, []

    def messages(self, sample):
        status = Fields(armed=self.autopilot.armed, flying=self.craft.body.airborne)
        status.mode = dict(zip(Mode, self.numbers, strict=True))[self.autopilot.mode]
        status.failsafe = list(self.failsafes)
        if status != self.status:
            self.status = status
            self.news.append(("status", status))
        return super().messages(sample)

    def cmd_gps_pose(self, message):
        if message.header.frame_id == "map" and message.coordinate_frame == 6:
            east, north = self.datum.to_site(message.latitude, message.longitude)
            x, y, _ = self.autopilot.origin
            self.autopilot.aim((east - x, north - y, message.altitude))

    def mode_switch(self, request):
        self.autopilot.set_mode(dict(zip(self.numbers, Mode, strict=True))[request.mode])
        return Fields(status=True)

    def arm_motors(self, request):
        if not request.arm:
            return Fields(result=self.autopilot.disarm())
        self.autopilot.origin, self.autopilot.drift = self.craft.body.position, 0.0  # its home
        return Fields(result=not self.autopilot.arm())

    def takeoff(self, request):
        return Fields(status=self.autopilot.take_off(request.alt))


class Crazyflie(Standard):
    def __init__(self, craft, datum):
        super().__init__(craft, datum)
        self.streamed, self.locked, self.spinning = None, False, False

    def messages(self, sample):
        if self.streamed is not None and self.now - self.streamed > 2:
            self.locked, self.craft.fallen = True, self.craft.body.airborne
        status = Fields(battery_voltage=4.1, supervisor_info=64 if self.locked else 2 + 4 + 8)
        return super().messages(sample) | {"status": status}

    def cmd_position(self, message):
        self.streamed, self.spinning = self.now, True
        if not self.locked:
            self.autopilot.aim((message.x, message.y, message.z))

    def notify_setpoints_stop(self, request):
        self.streamed = None
        return Fields(done=True)

    def land(self, request):
        if self.streamed is None:  # else the stream outranks it
            self.autopilot.aim((*self.autopilot.local[:2], request.height - 0.1))
            self.spinning = False


class Aerostack(Standard):
    """It follows a pose only in POSITION mode. In SPEED mode, the twist is its velocity."""

    ARM, TAKE_OFF, TOOK_OFF, LAND, LANDED = 0, 2, 3, 4, 5

    def __init__(self, craft, datum):
        super().__init__(craft, datum)
        self.state, self.control, self.offboard = 0, 0, False
        self.dashed = self.flown = False

    def messages(self, sample):
        if self.state == 1 and self.flown and self.on_ground:
            self.state, self.flown = 0, False  # its autopilot has disarmed
        info = Fields(
            armed=self.state != 0, offboard=self.offboard, status=Fields(state=self.state)
        )
        said = super().messages(sample)
        said["battery"].percentage *= 100
        controller = Fields(input_control_mode=Fields(control_mode=self.control))
        return said | {"platform/info": info, "controller/info": controller}

    def pose(self, message):
        if self.offboard and self.state > 0 and self.control == 2:
            assert message.header.frame_id == "earth"
            self.setpoint(message)

    def twist(self, message):
        self.dashed |= self.control == 3

    def set_arming_state(self, request):
        refused = request.data and self.autopilot.refusal
        if not refused:
            assert not self.craft.body.airborne
            self.state = int(request.data)
        return Fields(success=not refused)

    def set_offboard_mode(self, request):
        self.offboard = request.data
        return Fields(success=True)

    def set_control_mode(self, request):
        self.control = request.control_mode.control_mode
        return Fields(success=True)

    def state_machine_event(self, request):
        moves = {
            (1, self.TAKE_OFF): 2,
            (2, self.TOOK_OFF): 3,
            (3, self.LAND): 4,
            (4, self.LANDED): 1,
        }
        after = moves.get((self.state, request.event.event))
        self.state = self.state if after is None else after
        self.flown |= after == 1
        return Fields(success=after is not None)


class BareAerostack(Standard):
    typed, pose = False, Standard.setpoint

    def messages(self, news):
        said = super().messages(news)
        said["battery"].percentage *= 100
        return said


FACES = {
    "standard": ("standard", Standard),
    "bare mavros": ("mavros", BareMavros),
    "mavros copter": ("mavros", MavrosCopter),
    "mavros px4": ("mavros", MavrosPx4),
    "px4": ("px4", Px4),
    "copter dds": ("ardupilot_dds", CopterDds),
    "crazyflie": ("crazyswarm2", Crazyflie),
    "aerostack": ("aerostack2", Aerostack),
    "bare aerostack": ("aerostack2", BareAerostack),
}
