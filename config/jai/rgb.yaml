# camera_aravis2's parameters for the colour sensor of a JAI AD-130GE. To change them, give a copy
# to weeding.launch.py as rgb_parameters. The driver's README lists every key.
/**:
  ros__parameters:
    ImageFormatControl:
      PixelFormat: BayerRG8
    # TransportLayerControl:
    #   GevSCPSPacketSize: 8192   # once the network interface has an MTU of 9000
    # AcquisitionControl:
    #   ExposureTime: 500.0       # in microseconds; at 1 m/s, this blurs by 0.5 mm
