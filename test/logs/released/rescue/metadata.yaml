rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  duration:
    nanoseconds: 7950000000000
  files:
  - duration:
      nanoseconds: 7950000000000
    message_count: 519
    path: 2027-01-02_18-59-52_0.mcap
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 519
  relative_file_paths:
  - 2027-01-02_18-59-52_0.mcap
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 3
    topic_metadata:
      name: /demo18160/policy_server/events
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 44
    topic_metadata:
      name: /demo18160/medic/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 44
    topic_metadata:
      name: /demo18160/medic/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 44
    topic_metadata:
      name: /demo18160/medic/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 44
    topic_metadata:
      name: /demo18160/relay/battery
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/BatteryState
  - message_count: 44
    topic_metadata:
      name: /demo18160/relay/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 44
    topic_metadata:
      name: /demo18160/relay/health
      offered_qos_profiles: ''
      serialization_format: cdr
      type: diagnostic_msgs/msg/DiagnosticArray
  - message_count: 44
    topic_metadata:
      name: /demo18160/rescue/status
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 1
    topic_metadata:
      name: /demo18160/medic/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 45
    topic_metadata:
      name: /demo18160/medic/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 34
    topic_metadata:
      name: /demo18160/medic/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 1
    topic_metadata:
      name: /demo18160/relay/origin
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PointStamped
  - message_count: 45
    topic_metadata:
      name: /demo18160/relay/command
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  - message_count: 38
    topic_metadata:
      name: /demo18160/relay/goal
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
  - message_count: 44
    topic_metadata:
      name: /demo18160/policy_server/decisions
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
  version: 5
