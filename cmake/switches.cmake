# Turns the consumer's options and target properties into Faultline's macros. A subproject and an
# installed package both load this, so that nothing is fixed at install time.

option(FAULTLINE_CHECKED "Check every access made through Faultline" OFF)

function(faultline_attach_switches library)
  foreach(switch CHECKED CHECK_BOUNDS CHECK_ALIGNMENT CHECK_OFFSETS CHECK_VALUES)
    set(name FAULTLINE_${switch})
    if(NOT DEFINED ${name})
      set(${name} "" CACHE STRING "ON or OFF; empty follows FAULTLINE_CHECKED")
    endif()

    # In a usage requirement, this is the property of the target that is being compiled.
    set(own "$<TARGET_PROPERTY:${name}>")
    set(chosen "$<IF:$<STREQUAL:${own},>,${${name}},${own}>")
    # Where nothing is chosen nothing is defined, which leaves the macro to the consumer.
    if(switch STREQUAL "CHECKED")
      set(definition "$<$<BOOL:${chosen}>:${name}=1>")
    else()
      set(definition "$<$<NOT:$<STREQUAL:${chosen},>>:${name}=$<BOOL:${chosen}>>")
    endif()
    set_property(TARGET ${library} APPEND PROPERTY INTERFACE_COMPILE_DEFINITIONS
                 "$<BUILD_INTERFACE:${definition}>")
  endforeach()
endfunction()
