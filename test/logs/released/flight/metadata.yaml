rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 420000000000
  files:
  - duration:
      nanoseconds: 420000000000
    message_count: 3805
    path: 2027-01-02_18-59-00_0.mcap
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 3805
  relative_file_paths:
  - 2027-01-02_18-59-00_0.mcap
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 12
    topic_metadata:
      name: /sim/policy_server/events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 30
    topic_metadata:
      name: /diagnostics
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 408
    topic_metadata:
      name: /sim/uav1/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 408
    topic_metadata:
      name: /sim/uav1/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 408
    topic_metadata:
      name: /sim/uav1/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 408
    topic_metadata:
      name: /sim/uav2/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 408
    topic_metadata:
      name: /sim/uav2/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 393
    topic_metadata:
      name: /sim/uav2/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 408
    topic_metadata:
      name: /sim/uav3/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 408
    topic_metadata:
      name: /sim/uav3/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 408
    topic_metadata:
      name: /sim/uav3/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 1
    topic_metadata:
      name: /sim/uav1/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 19
    topic_metadata:
      name: /sim/uav1/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 11
    topic_metadata:
      name: /sim/uav1/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1
    topic_metadata:
      name: /sim/uav2/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 19
    topic_metadata:
      name: /sim/uav2/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 10
    topic_metadata:
      name: /sim/uav2/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1
    topic_metadata:
      name: /sim/uav3/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 19
    topic_metadata:
      name: /sim/uav3/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 7
    topic_metadata:
      name: /sim/uav3/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 18
    topic_metadata:
      name: /sim/policy_server/decisions
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  version: 5
