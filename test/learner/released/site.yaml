# A real site to start from: three MAVROS aircraft. Copy it and put in your own numbers.
#   rehearse:   ros2 launch ifdd_ros simulation.launch.py config:=site.yaml speed:=50
#   preflight:  ifdd-ros check site.yaml
mission:
  name: pst
  uavs: 3
  fuel: 10               # steps of flight in a full pack
  motor_failure: 0.01    # chance a step
  camera_failure: 0.02
control:
  mode: command          # shadow decides and logs, but publishes no command
  step_seconds: 150      # a 25-minute pack, over 10 units of fuel
  cruise_speed: 8        # m/s; each leg must fit in one step
# Outdoors, add a latitude and longitude to base and delete the origins below: they are then
# measured by satellite, at the start and after every reboot.
zones:                   # metres, east-north-up, in one site frame
  base:   {position: [0, 0, 0], radius: 10}
  refuel: {position: [50, 0, 0], radius: 10}
  relay:  {position: [400, 0, 40], radius: 25}
  target: {position: [800, 0, 40], radius: 25}
aircraft:                # origin: where each one is switched on, which is its pad at base
  - &mavros
    name: uav1
    stack: mavros
    origin: [0, -7, 0]
    hardware_id: uas:///uas1                         # its motors' health, from /diagnostics
    camera: {kind: age, topic: camera/camera_info}   # the camera works while this keeps coming
    battery: {reserve: 0.2}
  - {<<: *mavros, name: uav2, origin: [0, 0, 0], hardware_id: "uas:///uas2"}
  - {<<: *mavros, name: uav3, origin: [0, 7, 0], hardware_id: "uas:///uas3"}
